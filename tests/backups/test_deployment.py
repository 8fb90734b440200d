import os
import re
from pathlib import Path

import yaml

from cli.installation import commands, up
from infra.programs import POSTGRES_MAJOR
from infra.supervisor import Ready, Supervisor
from lifeloom.core.settings import PREFIX, Settings

ROOT = Path(__file__).parents[2]
TEXT = (ROOT / "docker-compose.yml").read_text()
SERVICES = yaml.safe_load(TEXT)["services"]


def test_only_the_api_is_published_and_no_secret_has_a_default():
    assert [name for name, service in SERVICES.items() if "ports" in service] == ["api"]
    assert set(re.findall(r"\$\{\w*PASSWORD(.{2})", TEXT)) == {":?"}
    for service in SERVICES.values():
        for name, value in service.get("environment", {}).items():
            assert "${" in value or not re.search("PASSWORD|PWD|SECRET|TOKEN", name)


def test_the_files_name_only_what_exists():
    assert SERVICES["postgres"]["image"].endswith(f"-pg{POSTGRES_MAJOR}")
    known = {each.callback.__name__ for each in commands.registered_commands}
    assert {SERVICES[name]["command"][0] for name in ("api", "worker")} <= known
    in_image = re.findall(r"LIFELOOM_\w+", (ROOT / "infra" / "Dockerfile").read_text())
    for name in [*in_image, *SERVICES["api"]["environment"]]:
        assert name.removeprefix(PREFIX).lower() in Settings.model_fields
    assert all((ROOT / path).is_file() for path in re.findall(r"\./(infra/[^:]+):", TEXT))


def test_the_journal_gets_no_sign_in_link(monkeypatch, capfd):
    ready = Ready("http://127.0.0.1/signin?code=secret", None)
    monkeypatch.setattr(Supervisor, "run", lambda self, announce: announce(ready))
    output = os.fstat(1)
    for inode, is_shown in ((output.st_ino, False), (output.st_ino + 1, True)):
        monkeypatch.setenv("JOURNAL_STREAM", f"{output.st_dev}:{inode}")
        up()
        assert ("code=secret" in capfd.readouterr().out) == is_shown
