"""What the user does to the books: add, edit, remove, merge and split."""

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Any
from uuid import UUID

from pydantic import BaseModel, ConfigDict, Field
from sqlmodel import col, select

from lifeloom.core import clock
from lifeloom.core.accounts.users import zone_of
from lifeloom.core.app import Tx
from lifeloom.core.clock import Moment
from lifeloom.core.columns import new_id
from lifeloom.core.errors import ConflictError, InvalidError, gone
from lifeloom.features.ledger import booking
from lifeloom.features.ledger.categories import Category
from lifeloom.features.ledger.derivation import card_in
from lifeloom.features.ledger.figures import MOVES, padded
from lifeloom.features.ledger.models import Entry
from lifeloom.features.ledger.money import Amount, Currency, home_currency
from lifeloom.features.ledger.nearby import evidence_of
from lifeloom.features.ledger.refunds import follow_purchases
from lifeloom.features.ledger.sighting import Kind, Sighting, direction_of, on_local_clock
from lifeloom.features.ledger.similarity import Seen
from lifeloom.features.ledger.store import UNSURE_REVIEW, recategorise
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
        on_local_clock(new.occurred_at or clock.now(), zone_of(tx)),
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
        was = entry.figures.occurred_at
        moment = _in_place_of(tx, was, changes.occurred_at)
        is_same = moment == was.replace(second=0, microsecond=0)  # as a form shows it
        changes = changes.model_copy(update={"occurred_at": None if is_same else moment})
    given = changes.model_dump(exclude_none=True, include=set(Changes.model_fields))
    # A form sends every field back, with "other" for an entry that has no category yet.
    shown = entry.figures._asdict() | {"category": entry.figures.shown_category}
    differing = {name for name, value in given.items() if value != shown[name]}
    edits = (entry.edits or {}) | changes.model_dump(mode="json", include=differing)
    entry_id = _set_edits(tx, entry_id, edits)
    entry = tx.need(Entry, entry_id)
    if changes.category and "category" in differing and not only_this and entry.merchant_label:
        entry.edits = {name: value for name, value in edits.items() if name != "category"} or None
        tx.flush()
        teach(tx, {entry.merchant_label: changes.category}, by_user=True)
    return entry_id


def _in_place_of(tx: Tx, was: datetime, given: datetime) -> datetime:
    """A form shows an entry on its own clock, which need not be the user's any more."""
    zone = zone_of(tx)
    if given.tzinfo is None and was.astimezone(zone).utcoffset() != was.utcoffset():
        return given.replace(tzinfo=was.tzinfo)
    return on_local_clock(given, zone)


def _set_edits(tx: Tx, entry_id: UUID, edits: dict[str, Any]) -> UUID:
    _locked(tx, entry_id).edits = edits or None
    return _regrouped(tx, [entry_id])


def teach(tx: Tx, categories: dict[int, str], *, by_user: bool) -> None:
    """By merchant. The user's rule replaces any other. The model's only fills gaps."""
    for label, category in categories.items():
        tx.sql(
            "INSERT INTO ledger_rules VALUES (%s, %s, %s, %s, %s, %s) "
            "ON CONFLICT (user_id, merchant_label) DO UPDATE "
            "SET category = excluded.category, by_user = true WHERE excluded.by_user",
            *(new_id(), tx.user_id, clock.now(), label),
            *(tx.app.keyring.seal(padded(category)), by_user),
        )
    theirs = col(Entry.merchant_label).in_(categories)
    is_open = col(Entry.edits).is_(None) if by_user else ~col(Entry.has_category)
    query = select(Entry.id, Entry.merchant_label, col(Entry.figures))
    found = tx.exec(query.where(theirs, is_open, col(Entry.kind).not_in(MOVES)))
    recategorise(tx, [(e, f._replace(category=categories[m])) for e, m, f in found if m])
    if by_user:  # an edited entry may have a category of its own
        booking.regroup(tx, tx.exec(select(Entry.id).where(theirs, ~is_open)).all())
    follow_purchases(tx, theirs)
    tx.expire_all()
    booking.changed(tx)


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
