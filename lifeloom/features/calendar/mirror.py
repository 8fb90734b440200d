"""Keeps the agenda in step with a calendar elsewhere. Every kind of calendar source uses it."""

import hashlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import batched
from typing import Any
from uuid import UUID

from lifeloom.core.app import Tx
from lifeloom.core.errors import LifeloomError
from lifeloom.features.calendar import store
from lifeloom.features.calendar.entries import Reading, read_entries
from lifeloom.features.calendar.parts import Entry
from lifeloom.services.events.stream import delete_events
from lifeloom.services.sources import holders, items
from lifeloom.services.sources.connector import Link
from lifeloom.services.sources.items import Item

UNREAD = "!"  # starts the version of an item that was set aside


@dataclass(frozen=True)
class Fetched:
    """With neither an entry nor an error, it is something else, such as a task."""

    key: str
    version: str
    entry: Entry | None = None
    error: LifeloomError | None = None
    raw: bytes = b""


def single(key: str, version: str, text: str) -> Fetched:
    """For a calendar that holds one appointment."""
    raw = text.encode()
    try:
        reading = read_entries(text)
    except LifeloomError as error:
        return Fetched(key, version, None, error, raw)
    if reading.entries:
        return Fetched(key, version, reading.entries[0])
    return Fetched(key, version, None, reading.faults[0].error if reading.faults else None, raw)


def by_uid(reading: Reading) -> dict[str, Fetched]:
    """For a whole calendar. Versions leave out time stamps, which many feeds renew each time."""
    found = {
        fault.uid: Fetched(fault.uid, str(fault.error), None, fault.error, fault.raw)
        for fault in reading.faults
    }
    for entry in reading.entries:
        steady = replace(entry, parts=[replace(part, changed_at=0) for part in entry.parts])
        version = hashlib.sha256(repr(steady).encode(errors="replace")).hexdigest()[:32]
        found[entry.uid] = Fetched(entry.uid, version, entry)
    return found


def is_wanted(known: Item | None, version: str) -> bool:
    """Not if it is unchanged, or the user has deleted it."""
    if known is None:
        return True
    is_deleted = known.event_id is None and not known.version.startswith(UNREAD)
    return not is_deleted and (not version or known.version.removeprefix(UNREAD) != version)


def keep(tx: Tx, source_id: UUID, account: str, fetched: Sequence[Fetched]) -> int:
    """`account` names the calendar's place, so that connecting it again finds the same events."""
    before = items.known(tx, source_id, [f.key for f in fetched])
    scope = tx.digest("calendar", account)
    names = {each.key: f"{scope.hex()[:16]}/{each.key}" for each in fetched}
    event_ids = store.keep(tx, {names[each.key]: each.entry for each in fetched if each.entry})
    kept, replaced = [], []
    for each in fetched:
        old = before.get(each.key, Item(each.key))
        if each.error:  # the last readable version stays
            items.set_aside(tx, source_id, each.key, each.raw, each.error)
            kept.append(Item(each.key, UNREAD + each.version, old.event_id))
            continue
        if old.version.startswith(UNREAD):
            items.settle(tx, source_id, each.key)
        kept.append(Item(each.key, each.version, event_ids.get(names[each.key])))
        if old.event_id and old.event_id != kept[-1].event_id:
            replaced.append(old.event_id)
    items.remember(tx, source_id, kept)
    if replaced:
        delete_events(tx, replaced)
    return len(event_ids)


def keep_all(link: Link[Any], account: str, fetched: Iterable[Fetched]) -> None:
    for batch in batched(fetched, 500):
        with link.transaction() as tx:
            link.advance(tx, received=keep(tx, link.id, account, batch))


def drop(link: Link[Any], gone: Collection[Item]) -> None:
    for batch in batched(gone, 500):
        with link.transaction() as tx:
            store.drop(tx, holders.only_in(tx, link.id, (item.event_id for item in batch)))
            items.forget(tx, link.id, [item.key for item in batch])


def known_to(link: Link[Any]) -> dict[str, Item]:
    with link.transaction() as tx:
        return items.known(tx, link.id)


def mirror(link: Link[Any], account: str, present: Mapping[str, Fetched]) -> None:
    """Make the agenda hold just these from the source."""
    known = known_to(link)
    keep_all(link, account, (f for f in present.values() if is_wanted(known.get(f.key), f.version)))
    drop(link, [item for key, item in known.items() if key not in present])


def reread(link: Link[Any], account: str, key: str, raw: bytes) -> None:
    fetched = single(key, "", raw.decode())
    if fetched.error:
        raise fetched.error
    keep_all(link, account, [fetched])
