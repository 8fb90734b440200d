"""Stores sightings, and keeps the entries in step with them.

Whatever changes evidence calls `regroup`, which matches afresh all that the change can affect.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import cache, partial
from typing import Any
from uuid import UUID

from lifeloom.core import outbox
from lifeloom.core.app import Tx
from lifeloom.core.columns import new_id
from lifeloom.core.jobs import Job
from lifeloom.features.ledger.accounts.directory import Directory, identity_mask
from lifeloom.features.ledger.matching import match
from lifeloom.features.ledger.models import TOPIC
from lifeloom.features.ledger.nearby import around
from lifeloom.features.ledger.refunds import link_refunds, voided_with
from lifeloom.features.ledger.sighting import Sighting
from lifeloom.features.ledger.similarity import Seen
from lifeloom.features.ledger.store import write
from lifeloom.services.review import queue

WATCH_KIND, CATEGORISE_KIND = "watch_money", "categorise"
TWIN_REVIEW = "same_payment"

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
    payments, doubts = match([*old, *new])
    written = write(tx, payments, entry_ids, Counter(each.entry_id for each in old))
    twins = {one[0].entry_id: other[0].entry_id for one, other in doubts}
    _ask(tx, {each.entry_id for each in old}, twins)
    if written:
        link_refunds(tx, [payment[0].entry_id for payment in written if payment[0].entry_id])
        outbox.enqueue(tx, CATEGORISE_KIND, [outbox.own_subject(tx)])
    tx.expire_all()
    changed(tx)


def changed(tx: Tx) -> None:
    """Have subtotals, alerts and open pages follow."""
    outbox.enqueue(tx, WATCH_KIND, [outbox.own_subject(tx)])
    tx.announce(TOPIC)


def _ask(tx: Tx, looked_at: set[UUID | None], twins: dict[Any, Any]) -> None:
    """Bring the questions about possible duplicates up to date."""
    asked = dict(tx.sql("SELECT id, twin_id FROM ledger_entries WHERE twin_id IS NOT NULL").all())
    for entry_id in (asked.keys() & looked_at) | twins.keys():
        if (twin_id := twins.get(entry_id)) != asked.get(entry_id):
            tx.sql("UPDATE ledger_entries SET twin_id = %s WHERE id = %s", twin_id, entry_id)
            queue.withdraw(tx, entry_id, TWIN_REVIEW)  # an answer must not reach another question
            if twin_id:
                queue.ask(tx, TWIN_REVIEW, entry_id)


RESTATE = Job(
    "restate_entries", outbox.claiming(regroup, locks_events=True), batch=2000
)  # queued by triggers
