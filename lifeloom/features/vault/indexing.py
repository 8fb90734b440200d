"""Turns a vault's files into events, and remembers what each file was when it was read."""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple
from uuid import UUID

from sqlmodel import col, update

from lifeloom.core import clock
from lifeloom.core.accounts.users import zone_of
from lifeloom.core.app import Tx
from lifeloom.features.vault import links
from lifeloom.features.vault.folder import Stamp
from lifeloom.features.vault.markdown import Note, read_note
from lifeloom.services.events.models import Event
from lifeloom.services.events.stream import Draft, delete_events
from lifeloom.services.search.index import record
from lifeloom.services.sources import holders, items
from lifeloom.services.sources.items import Item

SOURCE = "vault"
KIND = "note"


class Known(NamedTuple):
    """A file as it was last seen."""

    stamp: Stamp
    inode: int
    digest: str  # of the content that its event has; empty if it was never readable
    external_id: str  # stays through renames
    is_unread: bool = False
    event_id: UUID | None = None

    @property
    def is_deleted(self) -> bool:
        """By the user, in Lifeloom. It is not brought back."""
        return self.event_id is None and bool(self.digest)


class Read(NamedTuple):
    path: str
    known: Known
    note: Note | None = None  # None: its event stays as it is


def key_of(path: str) -> str:
    """A file's name need not be valid text."""
    return os.fsencode(path).decode(errors="backslashreplace")


def known_in(tx: Tx, source_id: UUID, keys: Iterable[str] | None = None) -> dict[str, Known]:
    """The files with these keys, or all."""
    found = {}
    for key, item in items.known(tx, source_id, keys).items():
        stamp, *rest = json.loads(item.version)
        found[key] = Known(Stamp(*stamp), *rest)._replace(event_id=item.event_id)
    return found


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def new_external_id(root: Path, path: str, taken: set[str]) -> str:
    """Its full path, unless a note that once had that path still carries it."""
    name = base = key_of(f"{root}/{path}")
    number = 1
    while name in taken:
        name = f"{base}#{(number := number + 1)}"
    taken.add(name)
    return name


def read(path: str, data: bytes, now: Known, before: Known | None, *, is_moved: bool) -> Read:
    """`now` has the file's present stamp. `before` is what it was, here or under another name."""
    now = now._replace(digest=digest_of(data), event_id=before.event_id if before else None)
    if before and (before.is_deleted or (before.digest == now.digest and not is_moved)):
        return Read(path, now)
    return Read(path, now, read_note(key_of(path), data))


def keep(tx: Tx, source_id: UUID, files: Sequence[Read]) -> int:
    fresh = [(each, each.note) for each in files if each.note]
    ids = record(tx, [_draft(tx, each.known, note) for each, note in fresh]).ids if fresh else []
    notes = {event_id: note for event_id, (_, note) in zip(ids, fresh, strict=True)}
    if notes:
        links.keep(tx, notes)
        # Set apart from the drafts: there it is part of the identity, and an edit may change it.
        for own_words in (True, False):
            these = col(Event.id).in_([i for i, n in notes.items() if n.own_words == own_words])
            differing = update(Event).where(these, col(Event.own_words) != own_words)
            tx.connection().execute(differing.values(own_words=own_words))
    new = {each.path: event_id for event_id, (each, _) in zip(ids, fresh, strict=True)}
    kept = [
        Item(key_of(path), json.dumps(known[:-1]), new.get(path, known.event_id))
        for path, known, _ in files
    ]
    items.remember(tx, source_id, kept)
    return len(notes)


def drop(tx: Tx, source_id: UUID, gone: Mapping[str, Known]) -> None:
    delete_events(tx, holders.only_in(tx, source_id, (each.event_id for each in gone.values())))
    items.forget(tx, source_id, gone)


def _draft(tx: Tx, known: Known, note: Note) -> Draft:
    modified = min(max(known.stamp.modified / 1e9, 0), clock.now().timestamp())
    return Draft(
        source=SOURCE,
        external_id=known.external_id,
        kind=KIND,
        title=note.title,
        text=note.text,
        own_words=True,
        occurred_at=clock.aware(
            note.written_at or datetime.fromtimestamp(modified, UTC), zone_of(tx)
        ),
        is_local=note.written_at is not None and note.written_at.tzinfo is None,
    )
