import shutil
import threading
import time

import pytest
from sqlalchemy import LargeBinary
from sqlmodel import SQLModel, select

import api.server  # noqa: F401 - defines every table
from lifeloom.core import app as core
from lifeloom.core.columns import SealedDate, SealedJSON, SealedNumber, SealedText
from lifeloom.core.database import Lock, alone
from lifeloom.core.errors import SetupError
from lifeloom.core.jobs import jobs
from lifeloom.core.keyring import read_keyring, read_keys
from lifeloom.core.tables import user_tables
from lifeloom.features.backups import resealing, rotation
from lifeloom.features.ledger.figures import SealedFigures, SealedWord
from lifeloom.services.todos.models import Todo
from tests.backups.conftest import as_superuser, invite, upload

# Columns that no model has.
SEALED = {"passages.text", "checkpoint_blobs.blob", "checkpoint_writes.blob"}
SEALED |= {f"ledger_months.by_{detail}" for detail in ("account", "day", "merchant")}
SEALED |= {"ledger_changes.figures"}
NOT_SEALED = {"postings.entries", "memories.terms"}


@pytest.fixture(autouse=True)
def hasty(monkeypatch):
    for module in (core, rotation):
        monkeypatch.setattr(module, "KEY_CHECK_SECONDS", 0.05)


def rotate(owner):
    with owner.transaction() as tx:
        rotation.start(tx)
    owner.work(rotation.KIND)
    with owner.transaction() as tx:
        return rotation.latest(tx)


SEALING = SealedText | SealedJSON | SealedNumber | SealedDate | SealedFigures | SealedWord


def key_ids(account):
    return list(read_keys(account.app.settings.key_file).keys)


def add_todos(account, *titles):
    with account.transaction() as tx:
        tx.add_all(todos := [Todo(user_id=tx.user_id, title=title) for title in titles])
    return [todo.id for todo in todos]


def titles(account):
    with account.transaction() as tx:
        return sorted(tx.exec(select(Todo.title)))


def test_every_binary_column_is_rotated_and_known_to_be_sealed_or_not(app):
    """Rotation finds a value sealed whole and with no context. Another kind needs its own code."""
    with app.transaction(core.SYSTEM) as tx:
        rotated = {
            f"{table.name}.{name.strip('"')}"
            for table in user_tables(tx.driver())
            for name in table.binary_columns
        }
        present = tx.sql(
            "SELECT table_name || '.' || column_name FROM information_schema.columns WHERE "
            "table_schema = 'public' AND udt_name IN ('bytea', '_bytea') AND is_generated = 'NEVER'"
        ).scalars()
        assert set(present) == rotated | {"instance.key_proof"}
    jobs()  # loads every feature's tables
    modelled = {
        f"{table.name}.{column.name}"
        for table in SQLModel.metadata.tables.values()
        for column in table.columns
        if isinstance(column.type, SEALING | LargeBinary)  # the last: a digest
    }
    digests = {name for name in rotated if name.endswith("digest")}
    assert sorted(rotated ^ (modelled | digests | SEALED | NOT_SEALED)) == []


def test_rotation_loses_no_write_of_another_process_and_fires_no_trigger(machines, owner):
    other, guest = machines.open(owner.app.settings), invite(owner)
    [counter] = add_todos(owner, "0")
    add_todos(guest, "下周去桂林")
    file = upload(guest, "a file")
    guest.work("read")
    with as_superuser(owner.app) as connection:
        connection.execute(
            "CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE SQLSTATE "
            "''P0001''; END'; CREATE TRIGGER edit AFTER UPDATE OF text ON events FOR EACH ROW "
            "EXECUTE FUNCTION refuse()"
        )
    stop, counts = threading.Event(), []

    def count():
        while not stop.wait(0.005):
            with other.transaction() as tx:
                todo = tx.need(Todo, counter, lock=True)
                todo.title = str(int(todo.title) + 1)
                other.app.files.write(other.user_id, counter, "count", todo.title.encode())
            counts.append(todo.title)

    def commit_late():
        with other.transaction() as tx:
            tx.insert(Todo(user_id=tx.user_id, title="sealed before, committed after"))
            has_sealed.set()
            time.sleep(1)

    has_sealed, before = threading.Event(), owner.app.keyring.credential("token")
    threads = [threading.Thread(target=each) for each in (count, commit_late)]
    for thread in threads:
        thread.start()
    has_sealed.wait()
    done = rotate(owner)
    stop.set()
    for thread in threads:
        thread.join()

    assert done.finished_at and done.row_count and done.file_count and key_ids(owner) == [2]
    fresh = machines.open(owner.app.settings)  # it has never seen the old key
    assert titles(fresh) == [str(len(counts)), "sealed before, committed after"]
    assert fresh.app.files.read(owner.user_id, counter, "count").decode() == counts[-1]
    assert fresh.app.files.read(guest.user_id, file, "original") == b"a file"
    with fresh.app.transaction(guest.user_id) as tx:
        assert tx.exec(select(Todo.title)).one() == "下周去桂林"
        assert fresh.app.keyring.open(tx.sql("SELECT text FROM passages").scalar_one())
        assert tx.sql("SELECT tgenabled FROM pg_trigger WHERE tgname = 'edit'").scalar() == "O"
    assert before != other.app.keyring.credential("token") == fresh.app.keyring.credential("token")


def test_a_rotation_waits_for_a_backup_and_goes_on_after_a_crash(
    machines, owner, monkeypatch, time_travel
):
    add_todos(owner, *"abcde")
    monkeypatch.setattr(resealing, "LISTED_ROWS", 2)
    with alone(owner.app.database_url, Lock.BACKUP):
        assert (rotate(owner).finished_at, key_ids(owner)) == (None, [1])
    time_travel.advance(minutes=1)
    reseal, calls = resealing._reseal, []

    def dying(*arguments):
        if len(calls) == 2:
            raise SystemExit
        calls.append(1)
        return reseal(*arguments)

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(resealing, "_reseal", dying)
        rotate(owner)
    restarted = machines.open(owner.app.settings)
    assert key_ids(owner) == [1, 2] and titles(restarted) == [*"abcde"]
    assert rotate(restarted).finished_at and key_ids(owner) == [2]
    assert titles(machines.open(owner.app.settings)) == [*"abcde"]


def test_a_process_with_its_own_copy_of_the_key_stops_until_it_has_the_new_one(
    machines, owner, tmp_path
):
    copy = shutil.copy(owner.app.settings.key_file, tmp_path / "copy.json")
    apart = machines.open(owner.app.settings.model_copy(update={"key_file": copy}))
    rotate(owner)
    with pytest.raises(SetupError, match="same key file"):
        add_todos(apart, "would be unreadable")
    shutil.copy(owner.app.settings.key_file, copy)
    add_todos(apart, "readable")
    assert titles(machines.open(owner.app.settings)) == ["readable"]


def test_the_old_key_stays_while_another_instance_shares_the_file(machines, owner):
    neighbour = machines.new(key_file=owner.app.settings.key_file)
    add_todos(neighbour, "under the old key")
    assert len(rotate(owner).kept_for) == 1 and key_ids(owner) == [1, 2]
    assert titles(machines.open(neighbour.app.settings)) == ["under the old key"]
    assert read_keyring(owner.app.settings.key_file).current_id == b"\0\2"
