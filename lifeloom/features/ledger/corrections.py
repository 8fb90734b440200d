"""What the user does to the books: remove, merge and split."""

from collections.abc import Sequence
from datetime import timedelta
from uuid import UUID

from lifeloom.core.app import Tx
from lifeloom.core.columns import new_id
from lifeloom.core.errors import ConflictError, InvalidError, gone
from lifeloom.features.ledger import booking, doubts
from lifeloom.features.ledger.models import Entry
from lifeloom.features.ledger.nearby import around, evidence_of
from lifeloom.features.ledger.sighting import Sighting
from lifeloom.features.ledger.similarity import POSTING_DAYS, Seen
from lifeloom.features.ledger.store import UNSURE_REVIEW
from lifeloom.services.review import queue


def remove_entry(tx: Tx, entry_id: UUID) -> None:
    """Its evidence is kept and marked, so that another import does not bring it back."""
    _locked(tx, entry_id)
    queue.withdraw(tx, entry_id, UNSURE_REVIEW)
    # Later sources of the payment go with it. Those that stand as other entries now do not.
    own, reach = evidence_of(tx, [entry_id]), timedelta(POSTING_DAYS)
    first, last = (end(each.sighting.day for each in own) for end in (min, max))
    others = [each for each in around(tx, [entry_id], ()) if each.entry_id != entry_id]
    _part(tx, own, [each for each in others if first - reach <= each.sighting.day <= last + reach])
    mark = "UPDATE ledger_evidence SET verdict = 'removed', bond = %s WHERE entry_id = %s"
    tx.sql(mark, new_id(), entry_id)
    tx.sql("DELETE FROM ledger_evidence WHERE entry_id = %s AND channel = 'manual'", entry_id)
    booking.regroup(tx, [entry_id])


def withdraw_evidence(tx: Tx, evidence_id: UUID) -> None:
    tx.lock_events()
    tx.sql("DELETE FROM ledger_evidence WHERE id = %s", evidence_id)


def confirm(tx: Tx, entry_id: UUID, corrected: Sighting | None = None) -> UUID:
    """Book an entry that was unsure, or bring back one that was removed."""
    _locked(tx, entry_id)
    queue.withdraw(tx, entry_id, UNSURE_REVIEW)
    tx.sql("UPDATE ledger_evidence SET verdict = 'confirmed' WHERE entry_id = %s", entry_id)
    if corrected:
        tx.sql(
            "UPDATE ledger_evidence SET sighting = %s, day = %s WHERE entry_id = %s",
            *(tx.app.keyring.seal(corrected.packed()), corrected.day, entry_id),
        )
    return _regrouped(tx, [entry_id])


def merge(tx: Tx, entry_ids: Sequence[UUID]) -> UUID:
    """Amounts may differ, as with a tip or another currency: a statement's then counts.

    Money out and money in become the two sides of a transfer.
    """
    entries = [_locked(tx, entry_id) for entry_id in dict.fromkeys(entry_ids)]
    if len(entries) < 2 or any(entry.state not in ("booked", "doubled") for entry in entries):
        raise InvalidError("Choose two or more booked entries to merge.")
    if len({entry.figures.direction for entry in entries}) > 1:
        return _make_transfer(tx, entries)
    bind = "UPDATE ledger_evidence SET bond = %s WHERE entry_id = ANY(%s)"
    tx.sql(bind, new_id(), list(entry_ids))
    return _regrouped(tx, entry_ids)


def _make_transfer(tx: Tx, entries: list[Entry]) -> UUID:
    sides = {(each.figures.account_id, each.figures.amount) for each in entries}
    accounts = {account for account, _ in sides}
    if len(entries) > 2 or (len(sides) > len(accounts)):
        raise ConflictError("Money in and money out cannot be one payment. Choose other entries.")
    kind = "repayment" if any(each.kind == "repayment" for each in entries) else "transfer"
    for each in entries:
        each.edits = (each.edits or {}) | {"kind": kind}
    return _regrouped(tx, [each.id for each in entries])


def split(tx: Tx, entry_id: UUID, evidence_id: UUID) -> UUID:
    """Make one source an entry of its own, and return that entry."""
    _locked(tx, entry_id)
    evidence = evidence_of(tx, [entry_id])
    identity = next((each.identity for each in evidence if each.id == evidence_id), None)
    if identity is None:
        raise gone()
    leaving = [each for each in evidence if each.identity == identity]
    staying = [each for each in evidence if each.identity != identity]
    if not staying:
        raise ConflictError("This entry has only one source, so there is nothing to split.")
    tx.sql("UPDATE ledger_evidence SET bond = NULL WHERE id = ANY(%s)", [e.id for e in leaving])
    _part(tx, leaving, staying)
    booking.regroup(tx, [entry_id])
    return _entry_of(tx, evidence_id)


def settle(tx: Tx, entry_id: UUID, *, is_yes: bool) -> UUID:
    """Answer the doubt about an entry: is it its twin, or its partner's other side?

    The answer holds for the doubts that are like it, open or yet to come.
    """
    tx.lock_events()
    if not (entry := doubts.about(tx, entry_id)) or not entry.likeness_label:
        raise ConflictError("That was decided already, or its source is gone. Reload the list.")
    alike, kept = doubts.alike(tx, entry.likeness_label), evidence_of(tx, [entry_id])[0]
    doubts.remember(tx, entry.likeness_label, is_yes=is_yes)
    if not entry.twin_id:
        booking.relate(tx, set(alike))
    elif is_yes:
        booking.join(tx, alike)
    else:
        _part(tx, evidence_of(tx, [entry.id]), evidence_of(tx, [entry.twin_id]))
        booking.regroup(tx, [*alike, *alike.values()])
    return _entry_of(tx, kept.id)


def _part(tx: Tx, ones: list[Seen], others: list[Seen]) -> None:
    part = "UPDATE ledger_evidence SET apart = apart || %s::uuid[] WHERE id = ANY(%s)"
    tx.sql(part, [each.id for each in others], [each.id for each in ones])


def _locked(tx: Tx, entry_id: UUID) -> Entry:
    tx.lock_events()
    return tx.need(Entry, entry_id)


def _regrouped(tx: Tx, entry_ids: Sequence[UUID]) -> UUID:
    """The entry that the first has become."""
    evidence_id = evidence_of(tx, entry_ids[:1])[0].id
    booking.regroup(tx, entry_ids)
    return _entry_of(tx, evidence_id)


def _entry_of(tx: Tx, evidence_id: UUID) -> UUID:
    found = tx.sql("SELECT entry_id FROM ledger_evidence WHERE id = %s", evidence_id)
    entry_id: UUID = found.scalar_one()
    return entry_id
