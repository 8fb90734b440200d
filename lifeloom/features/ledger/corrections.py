"""What the user does to the books: add, edit, remove, merge and split."""

from collections.abc import Sequence
from typing import Annotated, Any
from uuid import UUID

from pydantic import BaseModel, ConfigDict, Field

from lifeloom.core import clock
from lifeloom.core.accounts.users import zone_of
from lifeloom.core.app import Tx
from lifeloom.core.clock import Moment
from lifeloom.core.columns import new_id
from lifeloom.core.errors import ConflictError, InvalidError, gone
from lifeloom.features.ledger import booking
from lifeloom.features.ledger.categories import Category
from lifeloom.features.ledger.derivation import card_in
from lifeloom.features.ledger.entries import category_of
from lifeloom.features.ledger.models import Entry
from lifeloom.features.ledger.money import Amount, Currency, home_currency
from lifeloom.features.ledger.refunds import follow_purchases
from lifeloom.features.ledger.sighting import Kind, Sighting, direction_of
from lifeloom.features.ledger.similarity import Seen
from lifeloom.features.ledger.store import UNSURE_REVIEW
from lifeloom.services.review import queue

Name = Annotated[str, Field(max_length=200)]


class Changes(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True)

    amount: Amount | None = None
    currency: Currency | None = None
    kind: Kind | None = None
    occurred_at: Moment | None = None
    merchant: Name | None = None
    category: Category | None = None
    account: Name | None = None
    note: Annotated[str, Field(max_length=1000)] | None = None


class Correction(Changes):
    only_this: bool = Field(
        default=False, description="keep the category from the merchant's others"
    )


class NewEntry(Changes):
    amount: Amount
    kind: Kind = "expense"


def add_entry(tx: Tx, new: NewEntry) -> UUID:
    """Other sources of the payment join it when they come."""
    sighting = Sighting(
        new.amount,
        clock.aware(new.occurred_at or clock.now(), zone_of(tx)),
        new.currency or home_currency(tx),
        new.kind,
        direction_of(new.kind),
        "near",
        new.merchant or "",
        new.note or "",
        new.account or "",
        card_in(new.account or ""),
        channel="manual",
        origin="manual",
        identity=new_id().hex,
    )
    [seen] = booking.book(tx, [(None, sighting)])
    assert seen.entry_id
    if new.category:
        edits = tx.need(Entry, seen.entry_id).edits or {}
        return _set_edits(tx, seen.entry_id, edits | {"category": new.category})
    return seen.entry_id


def change_entry(tx: Tx, entry_id: UUID, changes: Changes, *, only_this: bool = False) -> UUID:
    """A new category also holds for the merchant's other entries, unless `only_this`."""
    entry = _locked(tx, entry_id)
    if changes.occurred_at:
        moment = clock.aware(changes.occurred_at, zone_of(tx))
        is_same = moment == entry.occurred_at.replace(second=0, microsecond=0)  # as a form shows it
        changes = changes.model_copy(update={"occurred_at": None if is_same else moment})
    given = changes.model_dump(exclude_none=True, include=set(Changes.model_fields))
    # A form sends every field back, with "other" for an entry that has no category yet.
    shown = entry.model_dump() | {"category": category_of(entry)}
    differing = {name for name, value in given.items() if value != shown[name]}
    edits = (entry.edits or {}) | changes.model_dump(mode="json", include=differing)
    entry_id = _set_edits(tx, entry_id, edits)
    entry = tx.need(Entry, entry_id)
    if changes.category and "category" in differing and not only_this and entry.merchant_label:
        teach(tx, entry.merchant_label, changes.category, by_user=True)
        entry.edits = {name: value for name, value in edits.items() if name != "category"} or None
        entry.category = changes.category if entry.kind not in ("transfer", "repayment") else None
        tx.flush()
        follow_purchases(tx)
    return entry_id


def _set_edits(tx: Tx, entry_id: UUID, edits: dict[str, Any]) -> UUID:
    _locked(tx, entry_id).edits = edits or None
    return _regrouped(tx, [entry_id])


def teach(tx: Tx, merchant_label: int, category: str, *, by_user: bool) -> None:
    """The user's rule replaces any other. The model's only fills gaps."""
    tx.sql(
        "INSERT INTO ledger_rules VALUES (%s, %s, %s, %s, %s, %s) "
        "ON CONFLICT (user_id, merchant_label) DO UPDATE "
        "SET category = excluded.category, by_user = true WHERE excluded.by_user",
        *(new_id(), tx.user_id, clock.now(), merchant_label, category, by_user),
    )
    tx.sql(
        "UPDATE ledger_entries SET category = %s WHERE merchant_label = %s "
        "AND kind NOT IN ('transfer', 'repayment') AND (category IS NULL OR %s AND edits IS NULL)",
        *(category, merchant_label, by_user),
    )
    if by_user:  # an edited entry may have a category of its own
        edited = "SELECT id FROM ledger_entries WHERE merchant_label = %s AND edits IS NOT NULL"
        booking.regroup(tx, tx.sql(edited, merchant_label).scalars().all())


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
            "UPDATE ledger_evidence SET sighting = %s, flow = %s, occurred_at = %s "
            "WHERE entry_id = %s",
            tx.app.keyring.seal(corrected.packed()),
            *(corrected.flow, corrected.occurred_at, entry_id),
        )
    return _regrouped(tx, [entry_id])


def merge(tx: Tx, entry_ids: Sequence[UUID]) -> UUID:
    """Amounts may differ, as with a tip or another currency: a statement's then counts."""
    entries = [_locked(tx, entry_id) for entry_id in dict.fromkeys(entry_ids)]
    if len(entries) < 2 or any(entry.state != "booked" for entry in entries):
        raise InvalidError("Choose two or more booked entries to merge.")
    is_moved = all(entry.kind in ("transfer", "repayment") for entry in entries)
    if len({entry.direction for entry in entries}) > 1 and not is_moved:
        raise ConflictError("Money in and money out cannot be one payment. Choose other entries.")
    bind = "UPDATE ledger_evidence SET bond = %s WHERE entry_id = ANY(%s)"
    tx.sql(bind, new_id(), list(entry_ids))
    return _regrouped(tx, entry_ids)


def split(tx: Tx, entry_id: UUID, evidence_id: UUID) -> UUID:
    """Make one source an entry of its own, and return that entry."""
    _locked(tx, entry_id)
    evidence = booking.evidence_of(tx, [entry_id])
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
    _part(tx, booking.evidence_of(tx, [one]), booking.evidence_of(tx, [other]))
    booking.regroup(tx, [one, other])


def _part(tx: Tx, ones: list[Seen], others: list[Seen]) -> None:
    part = "UPDATE ledger_evidence SET apart = apart || %s::uuid[] WHERE id = ANY(%s)"
    tx.sql(part, [each.id for each in others], [each.id for each in ones])


def _locked(tx: Tx, entry_id: UUID) -> Entry:
    tx.lock_events()
    return tx.need(Entry, entry_id)


def _regrouped(tx: Tx, entry_ids: Sequence[UUID]) -> UUID:
    """The entry that the first has become."""
    evidence_id = booking.evidence_of(tx, entry_ids[:1])[0].id
    booking.regroup(tx, entry_ids)
    return _entry_of(tx, evidence_id)


def _entry_of(tx: Tx, evidence_id: UUID) -> UUID:
    found = tx.sql("SELECT entry_id FROM ledger_evidence WHERE id = %s", evidence_id)
    entry_id: UUID = found.scalar_one()
    return entry_id
