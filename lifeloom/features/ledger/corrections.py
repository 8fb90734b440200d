"""What the user does to the books: remove, merge and split."""

from collections.abc import Sequence
from uuid import UUID

from lifeloom.core.app import Tx
from lifeloom.core.columns import new_id
from lifeloom.core.errors import ConflictError, InvalidError, gone
from lifeloom.features.ledger import booking
from lifeloom.features.ledger.figures import MOVES
from lifeloom.features.ledger.models import Entry
from lifeloom.features.ledger.nearby import evidence_of
from lifeloom.features.ledger.sighting import Sighting
from lifeloom.features.ledger.similarity import Seen
from lifeloom.features.ledger.store import UNSURE_REVIEW
from lifeloom.services.review import queue


def remove_entry(tx: Tx, entry_id: UUID) -> None:
    """Its evidence is kept and marked, so that another import does not bring it back."""
    _locked(tx, entry_id)
    queue.withdraw(tx, entry_id, UNSURE_REVIEW)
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
    """Amounts may differ, as with a tip or another currency: a statement's then counts."""
    entries = [_locked(tx, entry_id) for entry_id in dict.fromkeys(entry_ids)]
    if len(entries) < 2 or any(entry.state != "booked" for entry in entries):
        raise InvalidError("Choose two or more booked entries to merge.")
    is_moved = all(entry.kind in MOVES for entry in entries)
    if len({entry.figures.direction for entry in entries}) > 1 and not is_moved:
        raise ConflictError("Money in and money out cannot be one payment. Choose other entries.")
    bind = "UPDATE ledger_evidence SET bond = %s WHERE entry_id = ANY(%s)"
    tx.sql(bind, new_id(), list(entry_ids))
    return _regrouped(tx, entry_ids)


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


def keep_apart(tx: Tx, one: UUID, other: UUID) -> None:
    _part(tx, evidence_of(tx, [one]), evidence_of(tx, [other]))
    booking.regroup(tx, [one, other])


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
