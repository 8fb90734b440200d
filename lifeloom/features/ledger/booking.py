"""Stores sightings, and keeps the entries in step with them.

Whatever changes evidence calls `regroup`, which matches afresh all that the change can affect.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache, partial
from typing import Any
from uuid import UUID

from lifeloom.core import outbox
from lifeloom.core.app import Tx
from lifeloom.core.columns import new_id
from lifeloom.core.jobs import Job
from lifeloom.features.ledger import doubts, transfers
from lifeloom.features.ledger.accounts.directory import Directory, identity_mask
from lifeloom.features.ledger.credits import recognise_refunds
from lifeloom.features.ledger.matching import match
from lifeloom.features.ledger.models import TOPIC
from lifeloom.features.ledger.nearby import around, days_of, evidence_by_entry
from lifeloom.features.ledger.refunds import link_refunds, voided_with
from lifeloom.features.ledger.sighting import Sighting
from lifeloom.features.ledger.similarity import Seen
from lifeloom.features.ledger.store import write

WATCH_KIND, CATEGORISE_KIND = "watch_money", "categorise"

type Found = tuple[UUID | None, Sighting]  # with its event


def book(tx: Tx, found: Iterable[Found], reread: Collection[UUID] = ()) -> list[Seen]:
    """Add sightings. Those that the `reread` events gave before, and give no longer, go."""
    tx.lock_events()
    new = identified(tx, found)
    known = "SELECT id, event_id, identity FROM ledger_evidence WHERE event_id = ANY(%s)"
    stale = [
        evidence_id
        for evidence_id, *key in (tx.sql(known, list(reread)).all() if reread else ())
        if new.pop(tuple(key), None) is None
    ]
    if stale:
        tx.sql("DELETE FROM ledger_evidence WHERE id = ANY(%s)", stale)
    if added := list(new.values()):
        regroup(tx, (), added)
    return added


def identified(tx: Tx, found: Iterable[Found]) -> dict[tuple[Any, ...], Seen]:
    """As evidence that is not stored yet, by its event and identity."""
    new, accounts, mask = {}, Directory(tx), cache(partial(identity_mask, tx))
    for event_id, sighting in found:
        sighting.account_id = accounts.id_and_name(sighting)[0] or ""
        identity = tx.label("sighting", sighting.identity)
        if sighting.is_bank_row:
            identity ^= mask(sighting.account_id)
        new[event_id, identity] = Seen(new_id(), event_id, identity, sighting)
    return new


def outlive(tx: Tx, event_ids: Sequence[UUID]) -> None:
    """Keep the evidence of events that are about to be deleted only for their age."""
    outbox.cancel(tx, event_ids)  # first, as deleting does: a job may be booking them
    tx.lock_events()
    tx.sql("UPDATE ledger_evidence SET event_id = NULL WHERE event_id = ANY(%s)", list(event_ids))


def regroup(tx: Tx, entry_ids: Collection[UUID], new: Sequence[Seen] = ()) -> None:
    """Derive these entries again, and place the `new` evidence, which gets its `entry_id`."""
    tx.flush()
    entry_ids = {*entry_ids, *voided_with(tx, entry_ids)}
    old = around(tx, entry_ids, new)
    payments, found = match([*old, *new], doubts.answers(tx))
    written = write(tx, payments, entry_ids, Counter(each.entry_id for each in old))
    recounted = doubts.note_twins(tx, {each.entry_id for each in old}, found)
    relate(tx, {*recounted, *(each[0].entry_id for each in written if each[0].entry_id)})


def join(tx: Tx, pairs: Mapping[UUID, UUID]) -> None:
    """Bond each pair of entries. Unless one is in another doubt too, nothing is matched again."""
    involved = [*pairs, *pairs.values()]
    bond = "UPDATE ledger_evidence SET bond = %s WHERE entry_id = ANY(%s)"
    others = "SELECT id, twin_id FROM ledger_entries WHERE id = ANY(%b) OR twin_id = ANY(%b)"
    doubted = {row for row in map(tuple, tx.sql(others, involved, involved)) if row[1]}
    bonds: dict[UUID, UUID] = {}
    for pair in pairs.items():
        shared = next((bonds[each] for each in pair if each in bonds), new_id())
        bonds |= dict.fromkeys(pair, shared)
        tx.sql(bond, shared, list(pair))
    if len(bonds) < len(involved) or doubted - pairs.items():
        return regroup(tx, involved)
    evidence = evidence_by_entry(tx, involved)
    doubts.note_twins(tx, involved, ())
    payments = [evidence[one] + evidence[other] for one, other in pairs.items()]
    write(tx, payments, set(involved), Counter())
    return relate(tx, {each[0].entry_id for each in payments if each[0].entry_id})


def relate(tx: Tx, entry_ids: set[UUID]) -> None:
    """Find what else these entries belong with: the other side of a transfer, or a purchase."""
    if days := days_of(tx, entry_ids):
        moved = doubts.note_sides(tx, transfers.find(tx, entry_ids, days, doubts.answers(tx)))
        _derive(tx, moved)
        days |= days_of(tx, moved)
        _derive(tx, refunds := recognise_refunds(tx, days))
        link_refunds(tx, entry_ids | moved | refunds, days | days_of(tx, refunds))
        outbox.enqueue(tx, CATEGORISE_KIND, [outbox.own_subject(tx)])
    doubts.ask(tx)
    tx.expire_all()
    changed(tx)


def _derive(tx: Tx, entry_ids: set[UUID]) -> None:
    if entry_ids:
        write(tx, list(evidence_by_entry(tx, entry_ids).values()), entry_ids, Counter())


def changed(tx: Tx) -> None:
    """Have subtotals, alerts and open pages follow."""
    outbox.enqueue(tx, WATCH_KIND, [outbox.own_subject(tx)])
    tx.announce(TOPIC)


RESTATE = Job(
    "restate_entries", outbox.claiming(regroup, locks_events=True), batch=2000
)  # queued by triggers
