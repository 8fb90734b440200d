"""Own categories, splits, tags, bulk edits and past months' budgets."""

import csv
from datetime import UTC, datetime
from decimal import Decimal

import pytest
from beancount import loader

from lifeloom.core.errors import ConflictError, InvalidError
from lifeloom.features.ledger import budgets, category_changes, editing, export
from lifeloom.features.ledger.editing import BulkChanges, Changes
from lifeloom.features.ledger.filters import Filter
from tests.ledger.test_use import HEAD, pay


@pytest.fixture(autouse=True)
def in_march(time_travel):
    time_travel.moment = datetime(2026, 3, 20, 9, tzinfo=UTC)


def budget(books, amount, **fields):
    return books.do(budgets.set_budget, budgets.NewBudget(amount=amount, **fields))


def budgeted(books, month=None):
    return {each.category: each.amount for each in books.ask(budgets.list_budgets, month)}


def change(books, entry, only_this=False, **fields):
    books.do(editing.change_entry, entry.id, Changes(**fields), only_this=only_this)


def test_entries_rules_and_budgets_follow_a_category(books):
    books.do(category_changes.add_category, "Pets")
    pay(books, 10, "Qwop")
    change(books, books.entries()[0], category="pets")
    pay(books, 20, "Cafe", split=[{"category": "Pets", "amount": 5}])
    budget(books, 50, category="Pets", month="2026-01")
    budget(books, 100, category="dining")

    books.do(category_changes.rename_category, "Pets", "宠物")
    books.do(category_changes.rename_category, "Eating out", "Food")
    pay(books, 1, "Qwop")
    pay(books, 2, "Pizza Place")
    assert books.spent("category") == {"宠物": 16, "Food": 17}
    assert budgeted(books) == {"宠物": 50, "Food": 100}
    with pytest.raises(ConflictError, match="already"):
        books.do(category_changes.add_category, "FOOD")

    books.do(category_changes.merge_category, "宠物", "Food")
    assert books.spent("category") == {"Food": 33}
    assert [each.split for each in books.entries()] == [[]] * 4
    assert (budgeted(books), budgeted(books, "2026-02")) == ({"Food": 150}, {"Food": 50})

    books.do(category_changes.remove_category, "Food")
    pay(books, 4, "Pizza Place")
    assert (books.spent("category"), budgeted(books)) == ({"other": 37}, {})
    with pytest.raises(InvalidError, match="no category"):
        budget(books, 1, category="dining")
    with pytest.raises(ConflictError):
        books.do(category_changes.remove_category, "other")
    books.do(category_changes.add_category, "餐饮")
    assert books.spent("category") == {"other": 31, "dining": 6}  # the user had filed the Cafe


def test_a_split_adds_up_and_is_exported_as_text(books):
    books.do(category_changes.add_category, "=1+1 é")
    pay(books, 30, "Tesco", tags="@trip, 旅行")
    [entry] = books.entries()
    with pytest.raises(InvalidError, match=r"31\.00"):
        change(books, entry, split=[{"category": "health", "amount": 31}])
    change(books, entry, split=[{"category": "=1+1 é", "amount": 12}])
    with pytest.raises(InvalidError):
        change(books, entry, amount=11)
    change(books, entry, amount=32)
    assert books.spent("category") == {"groceries": 20, "=1+1 é": 12}
    rows = csv.DictReader(books.ask(export.as_csv, Filter()).splitlines())
    assert [(row["Amount"], row["Category"], row["Tags"]) for row in rows] == [
        ("-20.00", "groceries", "'@trip, 旅行"),
        ("-12.00", "'=1+1 é", "'@trip, 旅行"),
    ]
    assert loader.load_string(books.ask(export.as_beancount, Filter()))[1] == []
    change(books, entry, category="groceries")
    assert books.spent("category") == {"groceries": 32}


@pytest.mark.parametrize("only_this", [True, False])
def test_a_refund_follows_its_purchase_until_it_has_a_category_of_its_own(books, only_this):
    pay(books, 60, "Uniqlo", occurred_at="2026-01-20T10:00", category="gifts", tags="Lisbon")
    pay(books, 10, "Uniqlo", occurred_at="2026-02-03T10:00", kind="refund")
    assert books.spent("tag") == {"Lisbon": 50}
    assert books.entries(start="2026-02-01") == []
    [refund] = books.entries(start="2026-02-01", as_paid=True)
    change(books, refund, only_this, category="health")
    pay(books, 1, "Cafe")
    assert books.spent("category") == {"gifts": 60, "health": -10, "dining": 1}


def test_a_bulk_edit_takes_all_that_match_and_outlasts_an_import(books):
    rows = HEAD + "".join(f"2026-03-0{n},Tesco,-{n}.00,USD\n" for n in range(1, 6))
    books.upload(rows)
    bulk = BulkChanges(all_matching=True, category="travel", add_tags=["Trip"])
    assert books.do(editing.change_many, Filter(start="2026-03-04"), bulk) == 2
    books.upload(rows + "2026-03-06,Tesco,-6.00,USD\n")
    assert books.spent("category") == {"travel": 9, "groceries": 12}
    bulk = BulkChanges(all_matching=True, add_tags=["Lisbon"], remove_tags=["trip"])
    books.do(editing.change_many, Filter(tag="TRIP"), bulk)
    assert books.spent("tag") == {"Lisbon": 9}
    with pytest.raises(InvalidError, match="ids"):
        books.do(editing.change_many, Filter(), BulkChanges(category="travel"))


def test_a_budget_keeps_its_past_and_alerts_again_when_raised(books):
    first = budget(books, 100, month="2025-12")
    budget(books, 300, month="2026-01", only_that_month=True)
    pay(books, 101)
    budget(books, 200)
    assert books.notes() == ["Over budget: All spending"]
    pay(books, 100)
    pay(books, 1)
    assert books.notes() == ["Over budget: All spending"] * 2
    months = ("2025-11", "2025-12", "2026-01", "2026-02", "2026-03", "2026-04")
    assert [budgeted(books, m).get(None) for m in months] == [None, 100, 300, 100, 200, 200]
    books.do(budgets.delete_budget, first.id)
    assert (budgeted(books), budgeted(books, "2026-02")) == ({}, {None: Decimal(100)})
