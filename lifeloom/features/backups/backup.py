"""Writes the database, its files and the key as they were at one moment, and verifies the result.

Rows and files are copied still sealed. No `pg_dump` is needed, and the file fits any version of
PostgreSQL: the schema comes from the migrations.
"""

import math
import os
import tempfile
import threading
from collections.abc import Buffer, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from itertools import batched
from pathlib import Path
from typing import Any

from psycopg import Connection

from lifeloom.core import clock
from lifeloom.core.app import SYSTEM, App
from lifeloom.core.database import Lock, alone
from lifeloom.core.durable_files import PARTIAL, sync_folder, uncache
from lifeloom.core.errors import InvalidError, SetupError
from lifeloom.core.file_parts import PART_BYTES
from lifeloom.core.files import context_of, owner_of
from lifeloom.core.keyring import Keyring, Keys, read_keys
from lifeloom.core.schema import refuse_newer, revision_of
from lifeloom.core.storage import Stored, overlapped
from lifeloom.core.tables import Table, act_as, existing_rows, user_tables
from lifeloom.core.upload_limits import MAX_UPLOAD_BYTES
from lifeloom.features.backups.archive import FRAME_BYTES, Reader, Writer, damaged

MIN_PASSPHRASE = 8
_DRAIN_SECONDS = 0.05
_SEQUENCES = """
    SELECT format('%I.%I', schemaname, sequencename), last_value FROM pg_sequences
    WHERE schemaname = current_schema() AND last_value IS NOT NULL
"""


@dataclass(frozen=True)
class Contents:
    taken_at: datetime
    revision: str
    keys: Keys
    users: int
    files: int
    unreadable: int  # files that were already missing or damaged when the backup was made


def check_passphrase(passphrase: str) -> None:
    if len(passphrase.strip()) < MIN_PASSPHRASE:
        raise InvalidError(
            "A backup's passphrase needs at least $n characters. Choose a longer one.",
            n=MIN_PASSPHRASE,
        )


def dated_name() -> str:
    return f"lifeloom-{clock.now():%Y-%m-%d-%H%M%S}.backup"


def write_backup(app: App, path: Path, passphrase: str) -> Contents:
    """The file appears at `path`, in place of any other, only once it has been verified."""
    check_passphrase(passphrase)
    try:
        with tempfile.NamedTemporaryFile(
            dir=path.parent, prefix=f"{PARTIAL}{path.name[:100]}-", delete_on_close=False
        ) as partial:
            # Under this lock no file is deleted, and no key is added or dropped.
            with alone(app.database_url, Lock.BACKUP) as connection, _draining(partial.fileno()):
                _write(app, connection, Writer(partial, passphrase))
            partial.flush()
            os.fsync(partial.fileno())
            uncache(partial.fileno())  # so that the check reads the disk
            contents = verify(Path(partial.name), passphrase)
            Path(partial.name).replace(path)
        sync_folder(path.parent)
    except OSError as error:
        raise SetupError(
            "The backup could not be written to $folder ($reason). Check that the folder exists, "
            "can be written and has room.",
            folder=path.parent,
            reason=error.strerror,
        ) from None
    return contents


def verify(path: Path, passphrase: str) -> Contents:
    """Read a backup to its end, and check that its key opens its data."""
    with path.open("rb") as file:
        labels = (label for label, _ in Reader(file, passphrase).entries())
        manifest, files, unreadable = next(labels), 0, 0
        for label in labels:
            files += "file" in label
            unreadable += label.get("unreadable", 0)
    refuse_newer(manifest["revision"])
    keys = Keys.parse(manifest["keys"])
    try:
        Keyring(keys.keys, keys.hash_key).open(bytes.fromhex(manifest["key_proof"]))
    except SetupError:
        raise damaged() from None
    taken_at = datetime.fromisoformat(manifest["taken_at"])
    return Contents(taken_at, manifest["revision"], keys, manifest["users"], files, unreadable)


@contextmanager
def _draining(descriptor: int) -> Iterator[None]:
    """Keeps the disk writing from the start, and the backup from crowding the database's cache."""
    is_done = threading.Event()

    def drain() -> None:
        while not is_done.wait(_DRAIN_SECONDS):
            uncache(descriptor)

    with ThreadPoolExecutor(1) as pool:
        pool.submit(drain)
        try:
            yield
        finally:
            is_done.set()


def _write(app: App, connection: Connection[Any], writer: Writer) -> None:
    connection.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
    act_as(connection, SYSTEM)
    user_ids = [user_id for (user_id,) in connection.execute("SELECT id FROM users ORDER BY id")]
    [(key_proof,)] = connection.execute("SELECT key_proof FROM instance")
    writer.add(
        {
            "taken_at": clock.now().isoformat(),
            "revision": revision_of(connection),
            "keys": read_keys(app.settings.key_file).text(),
            "key_proof": key_proof.hex(),
            "users": len(user_ids),
            "sequences": dict(connection.execute(_SEQUENCES).fetchall()),
        }
    )
    tables = user_tables(connection)
    for user_id in user_ids:  # row-level security shows one user at a time
        act_as(connection, user_id)
        for table in tables:
            _write_rows(connection, writer, table)
    for user_id in user_ids:
        act_as(connection, user_id)
        writer.add({"unreadable": _write_files(app, connection, writer, user_id)})
    connection.execute("COMMIT")  # fails if the connection, and with it the lock, was lost
    writer.finish()


def _write_rows(connection: Connection[Any], writer: Writer, table: Table) -> None:
    statement = f"COPY {table.name} ({', '.join(table.columns)}) TO STDOUT (FORMAT binary)"
    with connection.cursor().copy(statement) as rows:
        writer.add({"table": table.name, "columns": list(table.columns)}, _joined(rows))


def _joined(rows: Iterable[Buffer]) -> Iterator[bytearray]:
    waiting = bytearray()
    for row in rows:
        waiting += row
        if len(waiting) >= FRAME_BYTES // 2:
            yield waiting
            waiting = bytearray()
    yield waiting


def _write_files(app: App, connection: Connection[Any], writer: Writer, user_id: int) -> int:
    """Returns how many are missing or do not open."""
    unseen = {
        upload_id: 1 if size <= MAX_UPLOAD_BYTES else math.ceil(size / PART_BYTES)
        for upload_id, size in connection.execute("SELECT id, size FROM uploads")
    }
    unreadable = 0

    def fetch(file: Stored) -> tuple[str, bytes, bool]:
        sealed = app.files.storage.get(file.name) or b""
        try:
            app.keyring.open(sealed, context_of(file.name))
        except SetupError:
            return file.name, sealed, False
        return file.name, sealed, True

    def wanted() -> Iterator[Stored]:
        ours = (file for file in app.files.storage.list(str(user_id)) if owner_of(file.name))
        for files in batched(ours, 2000):
            kept = existing_rows(connection, filter(None, {owner_of(f.name) for f in files}))
            yield from (file for file in files if owner_of(file.name) in kept)

    for name, sealed, opens in overlapped(fetch, wanted(), lambda file: file.size):
        writer.add({"file": name}, [sealed])
        unreadable += not opens
        if ".original" in name and (owner := owner_of(name)) in unseen:
            unseen[owner] -= 1
    return unreadable + sum(parts > 0 for parts in unseen.values())
