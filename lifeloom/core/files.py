"""Encrypted files. Each belongs to a user and a row, and has a name such as `original`."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from itertools import batched
from uuid import UUID

from sqlalchemy import Engine

from lifeloom.core.database import Lock, unless_backing_up
from lifeloom.core.durable_files import PARTIAL
from lifeloom.core.errors import NotFoundError
from lifeloom.core.keyring import KEY_ID_BYTES, Keyring
from lifeloom.core.storage import Storage

_NAME = re.compile(r"\d+/[0-9a-f]{2}/([0-9a-f]{32})\.[^/]+")


def owner_of(stored_name: str) -> UUID | None:
    """None for anything that is not one of our files."""
    match = _NAME.fullmatch(stored_name)
    return UUID(match[1]) if match else None


def context_of(stored_name: str) -> bytes:
    """A file opens only under the name that it was written with."""
    return stored_name.rpartition("/")[2].encode()


class FileStore:
    def __init__(self, storage: Storage, keyring: Keyring, engine: Engine) -> None:
        self.storage = storage
        self._keyring = keyring
        self._engine = engine

    def write(self, user_id: int, owner: UUID, name: str, data: bytes) -> None:
        stored = f"{_folder(user_id, owner)}/{owner.hex}.{name}"
        with self._changing(owner):
            self.storage.put(stored, self._keyring.seal(data, context_of(stored)))

    def read(self, user_id: int, owner: UUID, name: str) -> bytes:
        stored = f"{_folder(user_id, owner)}/{owner.hex}.{name}"
        if (sealed := self.storage.get(stored)) is None:
            raise NotFoundError("That file is not stored. Upload it again.")
        return self._keyring.open(sealed, context_of(stored))

    def delete(self, user_id: int, owner: UUID, names: str = ".*") -> bool:
        """Remove a row's files, or those whose names match. False if a running backup keeps them.

        Those of a deleted row then become orphans.
        """
        with unless_backing_up(self._engine) as is_free, self._changing(owner):
            if is_free:
                for file in self.storage.list(_folder(user_id, owner), owner.hex):
                    if re.fullmatch(names, file.name.partition(f"{owner.hex}.")[2]):
                        self.storage.delete(file.name)
            return is_free

    def reseal(self, stored_name: str) -> bool:
        """Bring a file under the newest key. Whether it had to be."""
        owner = owner_of(stored_name)
        if not owner or self.storage.get(stored_name, KEY_ID_BYTES) == self._keyring.current_id:
            return False
        with self._changing(owner):
            sealed = self.storage.get(stored_name) or b""
            if fresh := self._keyring.resealed(sealed, context_of(stored_name)):
                self.storage.put(stored_name, fresh)
            return fresh is not None

    def owners(self, user_id: int, written_before: datetime) -> Iterator[set[UUID]]:
        """The rows that have older files, some at a time. Clears interrupted writes."""
        limit = written_before.timestamp()
        older = (file.name for file in self.storage.list(str(user_id)) if file.written_at < limit)
        for names in batched(older, 1000):
            for name in names:
                if f"/{PARTIAL}" in name:
                    self.storage.delete(name)
            yield set(filter(None, map(owner_of, names)))

    @contextmanager
    def _changing(self, owner: UUID) -> Iterator[None]:
        """Keeps a rotation from putting back what is being replaced or deleted."""
        self._keyring.refresh()
        if not self._keyring.is_rotating:
            yield
            return
        with self._engine.begin() as connection:
            connection.exec_driver_sql(
                f"BEGIN; SELECT pg_advisory_xact_lock({Lock.FILE:d}, {owner.int % 2**31})"
            )
            yield


def _folder(user_id: int, owner: UUID) -> str:
    return f"{user_id}/{owner.hex[-2:]}"
