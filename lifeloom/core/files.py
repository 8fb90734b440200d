"""Encrypted files. Each belongs to a user and a row, and has a name such as `original`."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from uuid import UUID

from lifeloom.core.durable import write_durably
from lifeloom.core.errors import NotFoundError
from lifeloom.core.keyring import Keyring


class FileStore:
    def __init__(self, root: Path, keyring: Keyring) -> None:
        self._root = root
        self._keyring = keyring

    def write(self, user_id: int, owner: UUID, name: str, data: bytes) -> None:
        path = self._path(user_id, owner, name)
        write_durably(path, self._keyring.seal(data, path.name.encode()))

    def read(self, user_id: int, owner: UUID, name: str) -> bytes:
        path = self._path(user_id, owner, name)
        try:
            return self._keyring.open(path.read_bytes(), path.name.encode())
        except FileNotFoundError:
            raise NotFoundError("That file is not stored. Upload it again.") from None

    def delete(self, user_id: int, owner: UUID) -> None:
        """Remove every file of a row."""
        pattern = self._path(user_id, owner, "*")
        for path in pattern.parent.glob(pattern.name):
            path.unlink(missing_ok=True)

    def owners(self, user_id: int, written_before: datetime) -> Iterator[set[UUID]]:
        """The rows that have older files, a folder at a time. Clears interrupted writes."""
        for folder in (self._root / str(user_id)).glob("??"):
            found = set()
            for path in folder.iterdir():
                if path.exists() and path.stat().st_mtime < written_before.timestamp():
                    if path.name.startswith(".partial-"):
                        path.unlink()
                    else:
                        found.add(UUID(path.stem))
            yield found

    def _path(self, user_id: int, owner: UUID, name: str) -> Path:
        return self._root / str(user_id) / owner.hex[-2:] / f"{owner.hex}.{name}"
