"""Adds, renames, merges and removes categories. Entries, rules and budgets follow."""

from dataclasses import dataclass
from typing import Any

from sqlmodel import col, select

from lifeloom.core.app import Tx
from lifeloom.core.errors import ConflictError, InvalidError, too_many
from lifeloom.features.ledger import booking
from lifeloom.features.ledger.budgets import move_budgets
from lifeloom.features.ledger.categories import NAMES
from lifeloom.features.ledger.category_list import OTHER, Categories
from lifeloom.features.ledger.models import Entry, OwnCategory, Rule
from lifeloom.features.ledger.store import recategorise

MAX_CATEGORIES = 200


@dataclass(frozen=True)
class CategoryView:
    key: str  # as entries, sums and budgets give it
    name: str
    is_built_in: bool


def list_categories(tx: Tx) -> list[CategoryView]:
    return [CategoryView(key, name, key in NAMES) for key, name in Categories(tx).names().items()]


def _view(tx: Tx, key: str) -> CategoryView:
    booking.changed(tx)
    return next(each for each in list_categories(tx) if each.key == key)


def _locked(tx: Tx) -> Categories:
    tx.lock_events()
    return Categories(tx)


def add_category(tx: Tx, name: str) -> CategoryView:
    """The name of a built-in one that is gone brings it back, with what its words match."""
    categories = _locked(tx)
    if (key := categories.find(name)) in categories.keys:
        raise ConflictError(
            "There is a category “$name” already. Choose another name, or merge into it.",
            name=categories.names()[key],
        )
    if len(categories.keys) >= MAX_CATEGORIES:
        raise too_many(MAX_CATEGORIES)
    if not name.strip("."):  # no address could name it
        raise InvalidError("Give the category a name.")
    if key is None:
        tx.add(OwnCategory(user_id=tx.user_id, name=name, successor=None))
        return _view(tx, name)
    retired = next(row for row in categories.rows if row.name == key)
    tx.delete(retired)
    entries = tx.exec(select(Entry.id, col(Entry.figures)).where(col(Entry.has_category)))
    booking.regroup(tx, [e for e, figures in entries if figures.category == retired.successor])
    return _view(tx, key)


def rename_category(tx: Tx, category: str, name: str) -> CategoryView:
    """A built-in one gives way to one of the user's own, which takes over its words."""
    categories = _locked(tx)
    old = categories.key(category)
    if name in (old, categories.names()[old]):
        return _view(tx, old)
    if categories.find(name) == old:  # another spelling
        tx.add(OwnCategory(user_id=tx.user_id, name=name, successor=None))
    else:
        name = add_category(tx, name).key
    return _replace(tx, old, name)


def merge_category(tx: Tx, category: str, into: str) -> CategoryView:
    categories = _locked(tx)
    old, new = categories.key(category), categories.key(into)
    if old == new:
        raise InvalidError("Choose another category to merge it into.")
    return _replace(tx, old, new)


def remove_category(tx: Tx, category: str) -> None:
    """Its entries and rules go to Other, and its budgets are deleted."""
    old = _locked(tx).key(category)
    move_budgets(tx, old, None)
    _replace(tx, old, OTHER)


def _replace(tx: Tx, old: str, new: str) -> CategoryView:
    if old == OTHER:
        raise ConflictError("That category holds whatever has no other, so it stays as it is.")
    for row in Categories(tx).rows:
        if row.name == old:
            tx.delete(row)
        elif row.successor == old:
            row.successor = new
    if old in NAMES:
        tx.add(OwnCategory(user_id=tx.user_id, name=old, successor=new))
    for rule in tx.exec(select(Rule)).all():
        if rule.category == old:
            rule.category = new
    move_budgets(tx, old, new)
    _refile_entries(tx, old, new)
    return _view(tx, new)


def _refile_entries(tx: Tx, old: str, new: str) -> None:
    def refiled(category: str | None, split: Any) -> dict[str, Any]:
        """Whichever of the two has to change."""
        found: dict[str, Any] = {"category": new} if category == old else {}
        if any(key == old for key, _ in split):
            found["split"] = [[new if key == old else key, part] for key, part in split]
        return found

    for entry in tx.exec(select(Entry).where(col(Entry.edits).is_not(None))).all():
        edits = entry.edits or {}
        entry.edits = edits | refiled(edits.get("category"), edits.get("split", ()))
    entries = tx.exec(select(Entry.id, col(Entry.figures)).where(col(Entry.has_category)))
    changes = ((entry_id, f, refiled(f.category, f.split)) for entry_id, f in entries)
    recategorise(tx, [(entry_id, f._replace(**own)) for entry_id, f, own in changes if own])
    tx.expire_all()
