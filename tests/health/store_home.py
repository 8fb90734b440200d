"""Keeps health data and dates as the first release stored them, for the test of their migration.

./run dev python -m tests.health.store_home
"""

import json
import shutil
import subprocess
import tempfile
from pathlib import Path

from infra.programs import POSTGRES
from lifeloom.core.settings import Settings
from tests.harness import released
from tests.harness.instance import LEAN, Instance
from tests.health.conftest import FILES

STORED = FILES / "0016.tar.xz"


def live_in(person):
    person.ok("PATCH", "/me", json={"timezone": "America/New_York"})
    for path in sorted(FILES.glob("*.[fF][iI][tT]")):
        person.upload(path.read_bytes(), path.name)
        person.settle()
    person.upload(b'{"calendarDate": "2026-12-01", "weight": 71337}', "weight.json")
    evening = "2026-12-19T22:30:00"
    person.write("/health/logs", kind="alcohol", amount=2.75, occurred_at=evening)
    person.write("/health/logs", kind="meal", text="Ramen", occurred_at=evening)
    child = person.write("/profiles", name="Mia", birth_date="2019-03-14")["id"]
    tooth = {"content": "First tooth", "kind": "milestone", "date": "2019-11-02"}
    person.write("/memories", profile_id=child, **tooth)
    person.write("/memories", content="Hates the dentist", profile_id=child, emotion="negative")
    person.settle()
    return {"token": person.token, "child": child}


def main():
    with tempfile.TemporaryDirectory() as temporary:
        (kept := Path(temporary) / "kept").mkdir()
        command = released.command_of(released.unpack(released.FIRST_RELEASE, kept.parent))
        with Instance(kept.parent, command, **LEAN) as own:
            people = [live_in(own.new_person()) for _ in range(2)]
            dump = POSTGRES.prefix(Settings().cache) / "bin" / "pg_dump"
            options = ["--no-comments", "--file", kept / "database.sql"]
            subprocess.run([dump, *options, own.superuser_url()], check=True)
        shutil.copy(own.key_file, kept / "key.json")
        (kept / "people.json").write_text(json.dumps(people))
        shutil.make_archive(str(STORED).removesuffix(".tar.xz"), "xztar", kept)


if __name__ == "__main__":
    main()
