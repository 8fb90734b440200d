import csv
import io
import json
import random
import zipfile
from datetime import UTC
from pathlib import PurePosixPath, PureWindowsPath

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from sqlmodel import SQLModel

import api.server  # noqa: F401 - defines every table
from lifeloom.core import clock
from lifeloom.core.columns import SealedJSON, SealedText
from lifeloom.core.database import connect_as_given
from lifeloom.core.errors import ConflictError
from lifeloom.features.backups import export
from lifeloom.features.backups.export_names import original_path
from lifeloom.features.backups.export_pages import inert
from lifeloom.features.backups.export_tables import cell, exported_columns
from lifeloom.services.events.models import Upload
from lifeloom.services.sources.models import Source
from tests.backups.conftest import large_upload, upload
from tests.harness.servers import wait_until

SECRET = "hunter2hunter2"


def test_the_download_has_everything_of_one_user_and_no_credential(person, instance, model):
    person.ok("PATCH", "/me", json={"timezone": "Asia/Shanghai", "password": SECRET})
    person.use(model, api_key=SECRET)
    person.ok("PATCH", "/settings/agent", json={"smtp_url": f"smtps://a:{SECRET}@127.0.0.1"})
    person.write("/receivers", kind="webhook", address=f"{model.origin}/{SECRET}")
    with person.transaction() as tx:
        tx.add(Source(user_id=tx.user_id, kind="x", name="Post", config={"a": SECRET}, paused=True))
    person.add('=HYPERLINK("x")\n下周去桂林, "quoted"', occurred_at="2026-03-01T20:00:00Z")
    person.write("/todos", title="Renew the passport")
    person.upload(b"one", "行程.txt")
    person.upload(b"two", "行程.txt")
    person.settle()
    with instance.new_person() as other:
        other.add("Gooseberry")

    archive = zipfile.ZipFile(io.BytesIO(person.get("/export").content))
    files = {name: archive.read(name) for name in archive.namelist()}
    for marker in (SECRET, "argon2", "Gooseberry"):
        assert [name for name, data in files.items() if marker.encode() in data] == []
    assert sorted(d for name, d in files.items() if name.endswith("/行程.txt")) == [b"one", b"two"]
    event = json.loads(files["json/events.json"])[0]
    assert event["occurred_at"] == "2026-03-02T04:00:00+08:00" and event["text"][0] == "="
    row = next(csv.DictReader(io.StringIO(files["csv/events.csv"].decode("utf-8-sig"))))
    assert (row["id"], row["text"]) == (event["id"], f"'{event['text']}")
    assert "下周去桂林" in files["markdown/timeline/2026/2026-03-02.md"].decode()
    timeline = b"".join(data for name, data in files.items() if "timeline" in name)
    assert timeline.decode().count("[行程.txt](../../../files/") == 2
    assert b"- [ ] Renew the passport" in files["markdown/todos.md"]
    settings = json.loads(files["json/settings.json"])["model"]
    assert settings["model"] == model.settings["model"] and "daily_token_cap" in settings
    with person.transaction() as tx:
        tx.sql("DELETE FROM sources")


def test_a_lost_file_is_listed_and_a_used_folder_is_refused(account, tmp_path):
    lost, _ = upload(account, "lost", "lost.txt"), upload(account, "kept", "kept.txt")
    account.work("read")
    account.app.files.delete(account.user_id, lost)
    export.write_folder(account.app, account.user_id, folder := tmp_path / "new")
    assert (folder / export.MISSING).read_text().endswith("lost.txt")
    assert [path.read_text() for path in (folder / "files").rglob("*.txt")] == ["kept"]
    assert folder.stat().st_mode & 0o777 == 0o700
    with pytest.raises(ConflictError):
        export.write_folder(account.app, account.user_id, folder)


def test_a_file_above_50_mb_comes_whole_and_a_broken_download_ends_its_transaction(
    person, instance
):
    content = random.Random(1).randbytes(1001) * 53_000
    with person.transaction() as tx:
        large_upload(tx, content)
    archive = zipfile.ZipFile(io.BytesIO(person.get("/export").content))
    assert [archive.read(n) == content for n in archive.namelist() if "large" in n] == [True]

    def exports():
        readers = "SELECT FROM pg_locks WHERE relation = 'key_rotations'::regclass"
        return server.execute(readers).rowcount

    with connect_as_given(instance.superuser_url()) as server:
        with person.stream("GET", "/export") as download:
            next(pieces := download.iter_bytes())
            assert exports()
        pieces.close()
        wait_until(lambda: not exports(), 5)


def test_only_credentials_and_bookkeeping_are_left_out():
    """A new sealed column is exported unless its name or `repr=False` marks it. Decide which."""
    exported = {column for columns in exported_columns().values() for column in columns}
    left_out = {
        f"{table.name}.{column.name}"
        for table in SQLModel.metadata.tables.values()
        for column in table.columns
        if table.name in exported_columns()
        and isinstance(column.type, SealedText | SealedJSON)
        and column not in exported
    }
    assert left_out >= {
        "devices.token",
        "mcp_servers.target",
        "receivers.address",
        "receivers.secret",
        "sources.config",
        "sources.cursor",
        "uploads.password",
        "users.password_hash",
    }
    assert {"events", "memories", "messages", "notes", "approvals"} <= set(exported_columns())


@given(st.text())
@example("../../etc/passwd")
@example("CON.txt")
@example("..")
@example("桂" * 255 + ".png")
def test_any_file_name_becomes_one_that_every_system_takes(name):
    fields = {"user_id": 1, "digest": b"", "media_type": "", "size": 1}
    path = original_path(Upload(filename=name, occurred_at=clock.now(), **fields), UTC)
    *folders, last = PurePosixPath(path).parts
    assert len(folders) == 3 and len(last.encode()) <= 255 and last[0] != "."
    assert not PureWindowsPath(last).is_reserved() and not set(last) & set('<>:"\\|?*\0\n')


@given(st.text("<>![]()\\a/ "))
@example("\\<img src=x>")
@example("!![a](b)")
@example("<" + "\\" * 20_000)
def test_text_never_becomes_html_or_an_image(text):
    page = MarkdownIt().parse(inert(text))
    kinds = {each.type for token in page for each in [token, *(token.children or [])]}
    assert not kinds & {"html_block", "html_inline", "image"}


@pytest.mark.parametrize("text", ["=1+1", " =A1", "+A1", "-2+3", "@SUM(1)", "\tx", "＝1"])
def test_a_formula_stays_text_and_a_number_a_number(text):
    assert (cell(text), cell("-12.50"), cell("a=b")) == (f"'{text}", "-12.50", "a=b")
