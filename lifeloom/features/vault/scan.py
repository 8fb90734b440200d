"""One pass over a vault: reads the files that changed, follows renames, and drops what is gone."""

from collections.abc import Iterator
from itertools import batched
from pathlib import Path
from typing import Any

from lifeloom.core.errors import InvalidError, LifeloomError
from lifeloom.features.vault import folder, indexing
from lifeloom.features.vault.indexing import Known, Read, key_of
from lifeloom.services.events.models import Event
from lifeloom.services.search.terms import overlap
from lifeloom.services.sources import items
from lifeloom.services.sources.connector import Link

BATCH = 1000
BATCH_BYTES = 4_000_000
ALIKE = 0.6


class Scan:
    def __init__(self, link: Link[Any], root: Path) -> None:
        self._link, self._root = link, root
        # Read first, so that a note which a tool adds meanwhile is not taken for gone.
        with link.transaction() as tx:
            self._known = indexing.known_in(tx, link.id)
        self._listing = folder.scan(root)
        present = set(map(key_of, self._listing.stamps))
        closed = tuple(map(key_of, self._listing.closed))
        if self._known and not present:
            raise InvalidError(
                "$folder holds no notes now, so those read earlier were kept. Check that its disk "
                "is mounted.",
                folder=root,
            )
        self._gone = {
            key: known
            for key, known in self._known.items()
            if key not in present and not key.startswith(closed)
        }
        self._taken = {known.external_id for known in self._known.values()}
        self._traces: dict[object, list[str]] = {}
        for key, known in self._gone.items():
            for trace in known.digest, known.inode, _name(key), (known.digest, _name(key)):
                self._traces.setdefault(trace, []).append(key)

    def run(self) -> None:
        for paths in self._batches():
            self._read_batch(paths)
        for gone in batched(self._gone.items(), BATCH):
            with self._link.transaction() as tx:
                indexing.drop(tx, self._link.id, dict(gone))

    def _batches(self) -> Iterator[list[str]]:
        """The new and changed files, latest first."""
        stamps, batch, size = self._listing.stamps, list[str](), 0
        for path in sorted(stamps, key=lambda path: -stamps[path].modified):
            known = self._known.get(key_of(path))
            if known is None or known.stamp != stamps[path]:
                batch.append(path)
                size += stamps[path].size
            if len(batch) >= BATCH or size >= BATCH_BYTES:
                yield batch
                batch, size = [], 0
        if batch:
            yield batch

    def _read_batch(self, paths: list[str]) -> None:
        files, faults, left = [], {}, []
        for path in paths:
            key, data = key_of(path), b""
            error: LifeloomError | None = None
            try:
                data = folder.read(self._root, path)
            except FileNotFoundError:
                continue  # the next scan finds where it went
            except OSError:
                error = InvalidError("The file cannot be opened. Check its permissions.")
            except LifeloomError as refusal:
                error = refusal
            before = self._known.get(key)
            old_key = None if before else self._earlier_name(path, data)
            if old_key:
                before = self._gone.pop(old_key)
                left.append(old_key)
            name = (
                before.external_id
                if before
                else indexing.new_external_id(self._root, path, self._taken)
            )
            now = Known(self._listing.stamps[path], self._listing.inodes[path], "", name)
            try:
                if error:
                    raise error
                files.append(indexing.read(path, data, now, before, is_moved=bool(old_key)))
            except Exception as fault:  # noqa: BLE001 - one note must not hold up the vault
                faults[key] = data, fault
                files.append(Read(path, (before or now)._replace(stamp=now.stamp, is_unread=True)))
        with self._link.transaction() as tx:
            items.forget(tx, self._link.id, left)
            for key in (key_of(each.path) for each in files):
                if key in faults:
                    items.set_aside(tx, self._link.id, key, *faults[key])
                elif key in self._known and self._known[key].is_unread:
                    items.settle(tx, self._link.id, key)
            self._link.advance(tx, received=indexing.keep(tx, self._link.id, files))

    def _earlier_name(self, path: str, data: bytes) -> str | None:
        """A missing file with the same content, or with like content and the same inode or name."""

        def missing(trace: object) -> str | None:
            keys = self._traces.get(trace, [])
            while keys and keys[-1] not in self._gone:
                keys.pop()
            return keys[-1] if keys else None

        if not self._gone:
            return None
        digest, name = indexing.digest_of(data), _name(key_of(path))
        if same := missing((digest, name)) or missing(digest):
            return same
        for key in filter(None, [missing(self._listing.inodes[path]), missing(name)]):
            with self._link.transaction() as tx:
                event = tx.get(Event, event_id) if (event_id := self._gone[key].event_id) else None
            text = data[:60_000].decode(errors="ignore")
            if event and overlap(event.text.removesuffix(key)[:20_000], text) >= ALIKE:
                return key
        return None


def _name(key: str) -> str:
    return "/" + key.rpartition("/")[2]
