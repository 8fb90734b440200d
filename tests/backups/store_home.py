"""Keeps a small, fictional home as a release wrote it, for `test_stored_homes.py` to open.

    ./run dev python -m tests.backups.store_home [COMMIT]

It runs that commit's Lifeloom, or else this checkout's, and writes `homes/REVISION.tar.xz`: the
database as SQL, the files, their key, what the API answered, and a backup. Add one at each release
that migrates, and never remake an older one with newer code.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from infra.programs import POSTGRES
from lifeloom.core.settings import Settings
from tests.agent.conftest import MAIL, calling
from tests.backups.conftest import PASSPHRASE
from tests.harness.fake_model import FakeModel
from tests.harness.instance import LEAN, Instance
from tests.harness.mailbox import Mailbox
from tests.harness.released import ROOT, command_of, unpack
from tests.pictures import screenshot

HOMES = Path(__file__).with_name("homes")
ASKED = (
    "/events",
    "/search?q=桂林",
    "/search?q=lighthouse",
    "/uploads",
    "/todos",
    "/notes",
    "/memories",
    "/approvals",
    "/conversations",
)


def live_in(person, model, mailbox):
    person.use(model)
    person.ok("PATCH", "/settings/agent", json=mailbox.settings)
    person.add("下周去桂林订酒店", "The lighthouse opens at nine")
    uploads = [
        person.upload(screenshot(["Ferry ticket"], (300, 120))),
        person.upload(b"# Packing\n\nA map of the lighthouse path.", "packing.md"),
    ]
    person.write("/todos", title="Renew the passport", due_at="2099-01-01T09:00:00Z")
    fact = {"content": "The user is allergic to peanuts", "quote": "I am allergic to peanuts"}
    model.chat = calling(("remember", fact))
    person.write("/chat", message="Remember that I am allergic to peanuts")
    model.chat = calling(("send_email", MAIL))
    reply = person.write("/chat", message="Write about lunch")
    person.write("/runs/digest")
    person.settle()
    paths = [*ASKED, f"/conversations/{reply['conversation_id']}/messages"]
    return {
        "token": person.token,
        "lists": {path: person.ok("GET", path)["items"] for path in paths},
        "files": {each: person.get(f"/uploads/{each}/file").content.hex() for each in uploads},
    }


def store(folder, source):
    kept, command = folder / "kept", command_of(source)
    kept.mkdir()
    with FakeModel() as model, Mailbox() as mailbox, Instance(folder, command, **LEAN) as own:
        answers = [live_in(person, model, mailbox) for person in (own.owner, own.new_person())]
        dump = POSTGRES.prefix(Settings().cache) / "bin" / "pg_dump"
        options = ["--no-comments", "--file", kept / "database.sql"]
        subprocess.run([dump, *options, own.superuser_url()], check=True)
    backup = own.run("backup", kept / "home.backup", BACKUP_PASSPHRASE=PASSPHRASE)
    assert backup.returncode == 0, backup.stderr
    shutil.copytree(own.home / "files", kept / "home" / "files")
    shutil.copy(own.key_file, kept / "key.json")
    (kept / "answers.json").write_text(json.dumps(answers, ensure_ascii=False, indent=1))
    revision = max(path.name[:4] for path in source.glob("lifeloom/core/migrations/versions/*.py"))
    return shutil.make_archive(str(HOMES / revision), "xztar", kept)


def main(commit=None):
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        source = unpack(commit, folder) if commit else ROOT
        print(store(folder, source))


if __name__ == "__main__":
    main(*sys.argv[1:])
