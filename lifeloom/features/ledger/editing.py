"""Adds entries by hand, and changes what entries say."""

from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from decimal import Decimal
from itertools import islice
from typing import Annotated, Any
from uuid import UUID

from pydantic import BaseModel, ConfigDict, Field
from sqlmodel import col, select

from lifeloom.core import clock
from lifeloom.core.accounts.users import zone_of
from lifeloom.core.app import Tx
from lifeloom.core.clock import Moment
from lifeloom.core.columns import new_id
from lifeloom.core.errors import InvalidError, gone
from lifeloom.core.rows import by_id
from lifeloom.features.ledger import booking
from lifeloom.features.ledger.category_list import Categories, CategoryName
from lifeloom.features.ledger.derivation import card_in
from lifeloom.features.ledger.entries import matching
from lifeloom.features.ledger.figures import MOVES, Figures, padded
from lifeloom.features.ledger.filters import Filter
from lifeloom.features.ledger.models import Entry
from lifeloom.features.ledger.money import Amount, Currency, exact, home_currency
from lifeloom.features.ledger.refunds import follow_purchases
from lifeloom.features.ledger.sighting import Kind, Sighting, direction_of, on_local_clock
from lifeloom.features.ledger.store import recategorise
from lifeloom.features.ledger.subtotals import note_changes
from lifeloom.features.ledger.tags import MAX_TAGS, Tags, retagged

MAX_AT_ONCE = 5000
Name = Annotated[str, Field(max_length=200)]

type Edits = dict[str, Any]


class Part(BaseModel):
    category: CategoryName
    amount: Amount


class SharedChanges(BaseModel):
    """What makes sense for many entries at once."""

    model_config = ConfigDict(str_strip_whitespace=True)

    kind: Kind | None = None
    merchant: Name | None = None
    category: CategoryName | None = None
    account: Name | None = None
    note: Annotated[str, Field(max_length=1000)] | None = None
    add_tags: Tags = []
    remove_tags: Tags = []


class Changes(SharedChanges):
    amount: Amount | None = None
    currency: Currency | None = None
    occurred_at: Moment | None = None
    tags: Tags | None = None
    split: Annotated[list[Part], Field(max_length=20)] | None = Field(
        default=None, description="what is left stays in `category`; [] ends a split"
    )


class BulkChanges(SharedChanges):
    ids: list[UUID] = []
    all_matching: bool = Field(default=False, description="all that the query's filter finds")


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
    entry, categories = tx.need(Entry, seen.entry_id), Categories(tx)
    edits = _filing(entry.figures, new, categories) | _tagging(entry.figures, new)
    if new.category:
        edits = {"category": categories.key(new.category)} | edits
    if edits:
        set_edits(tx, {entry.id: edits})
    return seen.entry_id


def change_entry(tx: Tx, entry_id: UUID, changes: Changes, *, only_this: bool = False) -> UUID:
    """A new category also holds for the merchant's other entries, unless `only_this`."""
    edits = change_entries(tx, [entry_id], changes).get(entry_id, {})
    if "category" in edits and not (only_this or edits.get("split")):
        teach_from(tx, [entry_id], edits["category"])
    return entry_id


def change_many(tx: Tx, wanted: Filter, bulk: BulkChanges) -> int:
    """Gives the number of entries that were not so already."""
    if bulk.all_matching == bool(bulk.ids):
        raise InvalidError("Choose the entries: give either `ids` or `all_matching`.")
    tx.lock_events()
    ids = bulk.ids or [entry_id for entry_id, _ in islice(matching(tx, wanted), MAX_AT_ONCE + 1)]
    return len(change_entries(tx, ids, Changes.model_validate(bulk.model_dump())))


def change_entries(tx: Tx, entry_ids: Collection[UUID], changes: Changes) -> dict[UUID, Edits]:
    """Change only these entries. Gives the new edits of those that differ."""
    categories, found = Categories(tx), {}
    for entry in locked(tx, entry_ids):
        was = entry.figures
        edits = _restating(tx, was, changes) | _filing(was, changes, categories)
        if edits := edits | _tagging(was, changes):
            found[entry.id] = edits
    set_edits(tx, found)
    return found


def locked(tx: Tx, entry_ids: Collection[UUID]) -> list[Entry]:
    if len(entry_ids) > MAX_AT_ONCE:
        raise InvalidError("At most $n entries can change at once. Choose fewer.", n=MAX_AT_ONCE)
    tx.lock_events()
    note_changes(tx)
    found = by_id(tx, Entry, list(entry_ids))
    if found.keys() != set(entry_ids):
        raise gone()
    return [found[each] for each in dict.fromkeys(entry_ids)]


def set_edits(tx: Tx, changes: dict[UUID, Edits]) -> None:
    """Add to the edits of each entry. None takes one back."""
    for entry in by_id(tx, Entry, list(changes)).values():
        edits = (entry.edits or {}) | changes[entry.id]
        entry.edits = {name: value for name, value in edits.items() if value is not None} or None
    if changes:
        booking.regroup(tx, changes.keys())


def _restating(tx: Tx, was: Figures, changes: Changes) -> Edits:
    """A form sends every field back, so only what differs is an edit."""
    names = ("amount", "currency", "kind", "merchant", "account", "note")
    given = {name: getattr(changes, name) for name in names}
    edits = {n: str(new) for n, new in given.items() if new not in (None, getattr(was, n))}
    if changes.occurred_at:
        moment = _in_place_of(tx, was.occurred_at, changes.occurred_at)
        if moment not in (was.occurred_at, was.occurred_at.replace(second=0, microsecond=0)):
            edits["occurred_at"] = moment.isoformat()
    return edits


def _in_place_of(tx: Tx, was: datetime, given: datetime) -> datetime:
    """A form shows an entry on its own clock, which need not be the user's any more."""
    zone = zone_of(tx)
    if given.tzinfo is None and was.astimezone(zone).utcoffset() != was.utcoffset():
        return given.replace(tzinfo=was.tzinfo)
    return on_local_clock(given, zone)


def _tagging(was: Figures, changes: Changes) -> Edits:
    kept = was.tags if changes.tags is None else changes.tags
    tags = retagged(kept, changes.add_tags, changes.remove_tags)
    if len(tags) > MAX_TAGS:
        raise InvalidError("An entry can have $n tags. Remove one first.", n=MAX_TAGS)
    return {} if tags == list(was.tags) else {"tags": tags}


def _filing(was: Figures, changes: Changes, categories: Categories) -> Edits:
    """The category and the split. A category alone ends a split."""
    category = categories.key(changes.category) if changes.category else was.shown_category
    amount, parts = changes.amount or was.amount, dict[str, Decimal]()
    if (changes.kind or was.kind) in MOVES:
        if changes.split:
            raise InvalidError("A transfer or repayment has no categories. Change its kind first.")
        return {}
    if changes.split is None and not changes.category:
        if amount == was.amount:
            return {}
        parts = {key: Decimal(part) for key, part in was.split}
    for part in changes.split or ():
        key = categories.key(part.category)
        parts[key] = parts.get(key, 0) + part.amount
    if (total := sum(parts.values(), Decimal())) > amount:
        raise InvalidError(
            "The parts come to $total, which is more than the entry's $amount. Lower one.",
            total=exact(total),
            amount=exact(amount),
        )
    if total == amount and category not in parts:
        category = next(iter(parts))
    split = [[key, str(part)] for key, part in parts.items() if key != category]
    if category == was.shown_category and split == list(was.split):
        return {}
    return {"category": category or "other", "split": split or None}


def teach_from(tx: Tx, entry_ids: Sequence[UUID], category: str) -> None:
    """Make a category that of these entries' merchants, now and later."""
    named = {each.id: each.merchant_label for each in locked(tx, entry_ids) if each.merchant_label}
    set_edits(tx, {each: {"category": None} for each in named})
    teach(tx, dict.fromkeys(named.values(), category), by_user=True)
    # A refund follows its purchase before any rule, and that may have a category of its own.
    astray = (each for each in locked(tx, named) if each.figures.category != category)
    set_edits(tx, {each.id: {"category": category} for each in astray})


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
    theirs, current = col(Entry.merchant_label).in_(categories), Categories(tx).current
    is_open = col(Entry.edits).is_(None) if by_user else ~col(Entry.has_category)
    query = select(Entry.id, Entry.merchant_label, col(Entry.figures))
    found = tx.exec(query.where(theirs, is_open, col(Entry.kind).not_in(MOVES)))
    recategorise(tx, [(e, f._replace(category=current(categories[m]))) for e, m, f in found if m])
    if by_user:  # an edited entry may have a category of its own
        booking.regroup(tx, tx.exec(select(Entry.id).where(theirs, ~is_open)).all())
    follow_purchases(tx, theirs)
    tx.expire_all()
    booking.changed(tx)


def derive_again(tx: Tx, merchant_labels: Iterable[int]) -> None:
    theirs = select(Entry.id).where(col(Entry.merchant_label).in_(list(merchant_labels)))
    booking.regroup(tx, tx.exec(theirs).all())
