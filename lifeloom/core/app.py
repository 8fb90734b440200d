"""What a process holds open, and the transactions that features work in."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from typing import Any, cast
from uuid import UUID

import psycopg
from sqlalchemy import Connection, Engine, Insert, event
from sqlalchemy.dialects.postgresql import insert
from sqlmodel import Session, col

from lifeloom.core.columns import Row, use_keyring
from lifeloom.core.database import CHANNEL, begin, open_engine
from lifeloom.core.errors import SetupError, gone
from lifeloom.core.files import FileStore
from lifeloom.core.keyring import Keyring
from lifeloom.core.long_locks import LongLocks
from lifeloom.core.settings import Settings
from lifeloom.core.storage import open_storage

# The policies on a few tables, such as `users` and `outbox`, show every row to this id.
SYSTEM = 0
# A transaction that begins this long after a rotation did seals with the new key.
KEY_CHECK_SECONDS = 1

# A transaction's `info`: the user and their preferences, once it has read them.
type Known = dict[Any, Any]


class Tx(Session):
    """One user's transaction. Features write through it and never commit."""

    def __init__(self, app: "App", user_id: int, known: Known | None, is_durable: bool) -> None:
        super().__init__(app.engine, expire_on_commit=False, info=known)
        self.is_durable = is_durable
        self.app = app
        self.user_id = user_id
        self.topics: set[str] = set()
        self.after_commit: list[Callable[[], object]] = []

    def announce(self, topic: str) -> None:
        """Tell every listening process about `topic`, if this transaction commits."""
        self.topics.add(topic)

    def digest(self, purpose: str, data: str | bytes) -> bytes:
        """A keyed hash that differs between users."""
        return self.app.keyring.digest(f"{purpose}:{self.user_id}", data)

    def label(self, purpose: str, text: str) -> int:
        """A keyed hash that fits a bigint, to filter or group by text that is stored sealed."""
        return int.from_bytes(self.digest(purpose, text)[:8], signed=True)

    def need[R: Row](self, table: type[R], row_id: UUID, *, lock: bool = False) -> R:
        row = self.get(table, row_id, with_for_update=lock or None)
        if row is None:
            raise gone()
        return row

    def insert(self, row: Row) -> None:
        """Like `add`, but at once and at half the cost. Later changes to `row` are not saved."""
        self.connection().execute(_insert_into(type(row)), row.model_dump())

    def insert_new(self, row: Row) -> bool:
        """Like `insert`, unless a unique index has such a row already. Whether it was new."""
        statement = _insert_unless_present(type(row))
        return self.connection().execute(statement, row.model_dump()).first() is not None

    def serialise(self, name: str) -> None:
        """Wait for this user's other transactions that asked for the same name."""
        self.sql("SELECT pg_advisory_xact_lock(%s)", self.label("lock", name))

    def lock_events(self) -> None:
        """Before changing events or what is derived from them, which deleting one changes too."""
        self.serialise("events")

    def sql(self, statement: str, *parameters: object) -> Any:
        return self.connection().exec_driver_sql(statement, parameters)

    def driver(self) -> psycopg.Connection[Any]:
        return cast(psycopg.Connection[Any], self.connection().connection.driver_connection)


@cache
def _insert_into(table: type[Row]) -> Insert:
    return insert(table)


@cache
def _insert_unless_present(table: type[Row]) -> Insert:
    return insert(table).on_conflict_do_nothing().returning(col(table.id))


@event.listens_for(Tx, "after_begin")
def _begin_on_first_use(tx: Tx, _: object, connection: Connection) -> None:
    tx.app.key_check.repeat(connection, tx.app)
    begin(connection, tx.user_id, is_durable=tx.is_durable)


class _KeyCheck:
    """Opening the proof loads a new key. A process that cannot have it must stop writing."""

    def __init__(self) -> None:
        self._good_until = 0.0

    def repeat(self, connection: Connection, app: "App") -> None:
        if (now := time.monotonic()) < self._good_until:
            return
        proof = connection.exec_driver_sql("SELECT key_proof FROM instance").scalar_one()
        try:
            app.keyring.open(proof)
        except SetupError:
            raise SetupError(
                "The key was rotated, and $path lacks the new one. Every API and worker must "
                "read the same key file: copy the new one here.",
                path=app.settings.key_file,
            ) from None
        self._good_until = now + KEY_CHECK_SECONDS


@dataclass(frozen=True, eq=False)
class App:
    settings: Settings
    keyring: Keyring
    database_url: str
    engine: Engine
    files: FileStore
    long_locks: LongLocks
    key_check: _KeyCheck = field(default_factory=_KeyCheck)

    @classmethod
    def open(cls, settings: Settings, database_url: str, keyring: Keyring) -> "App":
        engine = open_engine(database_url)
        use_keyring(engine, keyring)
        files = FileStore(open_storage(settings), keyring, engine)
        return cls(settings, keyring, database_url, engine, files, LongLocks(engine))

    @contextmanager
    def transaction(
        self, user_id: int, known: Known | None = None, *, is_durable: bool = True
    ) -> Iterator[Tx]:
        """`known` lets the steps of one turn or task go on with the settings that it began with.

        Unless it `is_durable`, the commit does not wait for the disk, though the next one does.
        """
        with Tx(self, user_id, known, is_durable) as tx, tx.begin():
            yield tx
            if tx.topics:
                news = [f"{user_id} {topic}" for topic in tx.topics]
                tx.sql("SELECT pg_notify(%s, unnest(%s::text[]))", CHANNEL, news)
        for action in tx.after_commit:
            action()
