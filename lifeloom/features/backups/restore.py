"""Loads a backup into an empty database, in one transaction, and its files into the storage."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any, cast

from psycopg import Connection

from lifeloom.core import schema
from lifeloom.core.files import owner_of
from lifeloom.core.keyring import read_keyring
from lifeloom.core.settings import Settings
from lifeloom.core.storage import Storage
from lifeloom.core.tables import user_tables
from lifeloom.features.backups.archive import Entry, Label, Reader, damaged

# Each gives a statement that removes something, and one that brings it back. Foreign keys, `f`,
# go before the keys that they point at.
_KEYS = """
    SELECT format('ALTER TABLE %%s DROP CONSTRAINT %%I', conrelid::regclass, conname),
           format('ALTER TABLE %%s ADD CONSTRAINT %%I %%s', conrelid::regclass, conname,
                  pg_get_constraintdef(oid))
    FROM pg_constraint WHERE contype IN ('f', 'p', 'u') AND conrelid = ANY(%s::regclass[])
    ORDER BY contype
"""
_INDEXES = """
    SELECT format('DROP INDEX %%s', indexrelid::regclass), pg_get_indexdef(indexrelid)
    FROM pg_index WHERE indrelid = ANY(%s::regclass[])
    AND indexrelid NOT IN (SELECT conindid FROM pg_constraint WHERE contype <> 'f')
"""
_GUARDS = """
    SELECT format('ALTER TABLE %%s NO FORCE ROW LEVEL SECURITY, DISABLE TRIGGER USER', name),
           format('ALTER TABLE %%s FORCE ROW LEVEL SECURITY, ENABLE TRIGGER USER', name)
    FROM unnest(%s::regclass[]) name
"""


def load_backup(
    path: Path, passphrase: str, database_url: str, storage: Storage, settings: Settings
) -> None:
    """The schema is built as it was at the backup, filled, and then migrated to this release's."""
    keyring = read_keyring(settings.key_file)
    with path.open("rb") as file, schema.changing_schema(database_url) as migrating:
        connection = cast(Connection[Any], migrating.connection.driver_connection)
        entries = Reader(file, passphrase).entries()
        manifest, _ = next(entries)
        schema.upgrade(migrating, settings, keyring, manifest["revision"])
        guarding = _unguard(connection)
        while (entry := next(entries, None)) and "table" in entry[0]:  # the files come after
            _load_rows(connection, *entry)
        with _meanwhile(connection, guarding):
            storage.fill(_files(chain([entry] if entry else [], entries)))
        for name, value in manifest["sequences"].items():
            connection.execute("SELECT setval(to_regclass(%s), %s)", [name, value])
        connection.execute(
            "INSERT INTO instance VALUES (%s)", [bytes.fromhex(manifest["key_proof"])]
        )
        schema.upgrade(migrating, settings, keyring)
        connection.execute("UPDATE instance SET restored_from = %s", [manifest["taken_at"]])


def _unguard(connection: Connection[Any]) -> str:
    """Lets rows go in as they are, in any order. The statements returned check every one."""
    tables = [table.name for table in user_tables(connection)]
    queries = (_GUARDS, _KEYS, _INDEXES)
    steps = [step for query in queries for step in connection.execute(query, [tables])]
    connection.execute("; ".join(removal for removal, _ in steps))
    # A vector index that fits this builds several times faster. A parallel build would need as
    # much shared memory, which containers lack.
    connection.execute(
        "SET LOCAL maintenance_work_mem = '512MB'; SET LOCAL max_parallel_maintenance_workers = 0"
    )
    return "; ".join([f"ANALYZE {', '.join(tables)}", *(addition for _, addition in steps[::-1])])


@contextmanager
def _meanwhile(connection: Connection[Any], statements: str) -> Iterator[None]:
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(connection.execute, statements)
        try:
            yield
            running.result()
        except BaseException:
            connection.cancel_safe()
            raise


def _load_rows(connection: Connection[Any], label: Label, data: Iterable[memoryview]) -> None:
    # Only names that the database has go into the statement.
    [(table, columns)] = connection.execute(
        "SELECT attrelid::regclass::text, array_agg(name ORDER BY place) "
        "FROM unnest(%s::text[]) WITH ORDINALITY AS given (name, place) "
        "JOIN pg_attribute ON quote_ident(attname) = name AND attrelid = %s::regclass GROUP BY 1",
        [label["columns"], label["table"]],
    )
    statement = f"COPY {table} ({', '.join(columns)}) FROM STDIN (FORMAT binary)"
    with connection.cursor().copy(statement) as rows:
        for piece in data:
            rows.write(piece)


def _files(entries: Iterable[Entry]) -> Iterator[tuple[str, bytes]]:
    for label, data in entries:
        if "file" in label:
            if owner_of(label["file"]) is None:
                raise damaged()
            yield label["file"], b"".join(data)
