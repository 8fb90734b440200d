"""Locks across processes that are held while a model answers. All of a process's share one
connection, and waiting for one takes none. They die with their process."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from sqlalchemy import Connection, Engine, exc

from lifeloom.core.stopping import check_stop

POLL_SECONDS = 0.1


class LongLocks:
    def __init__(self, engine: Engine) -> None:
        self._engine, self._changing = engine, threading.Lock()
        self._held: set[int] = set()  # PostgreSQL would grant these to our session again
        self._connection: Connection | None = None

    @contextmanager
    def holding(self, key: int) -> Iterator[None]:
        while not self._take(key):
            check_stop()
            time.sleep(POLL_SECONDS)
        try:
            yield
        finally:
            with self._changing, suppress(exc.OperationalError):  # it went with the connection
                self._held.remove(key)
                with self._session() as session:
                    session.exec_driver_sql(f"SELECT pg_advisory_unlock({key:d})")

    def _take(self, key: int) -> bool:
        with self._changing:
            if key in self._held:
                return False
            with self._session() as session:
                if session.exec_driver_sql(f"SELECT pg_try_advisory_lock({key:d})").scalar():
                    self._held.add(key)
            return key in self._held

    @contextmanager
    def _session(self) -> Iterator[Connection]:
        """Kept out of the pool only while it holds a lock."""
        connection = self._connection = self._connection or self._engine.connect()
        try:
            yield connection
        finally:
            if connection.invalidated or not self._held:
                self._connection = None
                connection.close()
