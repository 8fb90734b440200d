"""Budgets, recurring charges, bills, the digest, tools and export."""

import csv
from datetime import UTC, datetime
from decimal import Decimal

import pytest
from beancount import loader

from lifeloom.features.ledger import bills, budgets, digest, editing, export, recurring
from lifeloom.features.ledger.editing import NewEntry
from lifeloom.features.ledger.filters import Filter
from lifeloom.features.ledger.tools import TOOLS
from lifeloom.services.gateway.tool import Origin
from lifeloom.services.todos import todos
from lifeloom.services.todos.models import Todo

HEAD = "Date,Description,Amount,Currency\n"


@pytest.fixture(autouse=True)
def in_march(time_travel):
    time_travel.moment = datetime(2026, 3, 20, 9, tzinfo=UTC)


def pay(books, amount, merchant="Cafe", **fields):
    books.do(editing.add_entry, NewEntry(amount=Decimal(amount), merchant=merchant, **fields))


def call(books, name, **arguments):
    tool = next(each for each in TOOLS if each.name == name)
    return tool, books.do(tool.run, tool.parse(arguments), Origin("chat"))


def test_a_budget_alerts_once_at_nine_tenths_and_once_when_exceeded(books, time_travel):
    books.do(budgets.set_budget, budgets.NewBudget(amount=100, category="dining"))
    pay(books, 89)
    pay(books, 500, currency="EUR")
    pay(books, 500, "Tesco")
    assert books.notes() == []
    for amount in (1, 10, 1, 1):
        pay(books, amount)
    assert books.notes() == ["Over budget: Eating out", "Budget nearly used: Eating out"]
    time_travel.advance(days=20)
    pay(books, 101)
    assert len(books.notes()) == 3


def test_a_recurring_charge_and_its_price_rise(books):
    rows = [("2025-12-22", "9.99"), ("2026-01-22", "9.99"), ("2026-02-22", "12.99")]
    noise = "2026-01-03,Cafe,-4,USD\n2026-01-09,Cafe,-4,USD\n2026-03-19,Cafe,-4,USD\n"
    books.upload(HEAD + noise + "".join(f"{day},NETFLIX,-{n},USD\n" for day, n in rows))
    pay(books, 1)
    [found] = books.ask(recurring.list_recurring)
    assert (found.period, found.raised_from) == ("monthly", Decimal("9.99"))
    assert "since 2026-02-22, before that 9.99" in call(books, "list_budgets")[1].text
    assert books.notes() == ["NETFLIX has raised its price"]
    assert [line.text for line in books.ask(digest.lines)] == [
        "Spent $4.00 yesterday, and $4.00 in its month",
        "NETFLIX should charge $12.99 on 2026-03-22",
    ]


def test_a_bills_reminder_closes_when_its_payment_arrives(books, time_travel):
    titles = [
        "Pay the electricity bill, $88.10",
        "Pay the water bill, $88.10",
        "Pay Comcast $45",
        "交房租 3000元",
    ]
    ids = [books.do(todos.add_todo, todos.NewTodo(title=title)).id for title in titles]
    time_travel.advance(hours=1)
    event_id = books.hear(
        "Card ending 1234 was charged $88.10 at CITY ELECTRICITY.", time_travel.moment
    )
    pay(books, 45, "Cafe")
    pay(books, 3000, "房东", currency="CNY")
    found = [books.ask(lambda tx, each=each: tx.need(Todo, each)) for each in ids]
    assert [todo.done_at is not None for todo in found] == [True, False, False, True]
    assert found[0].closed_by == event_id


def test_a_bill_is_read_once_however_many_payments_there_are(books, monkeypatch):
    books.do(todos.add_todo, todos.NewTodo(title="Pay the water bill"))
    books.upload(HEAD + "".join(f"2026-03-20,Cafe,-{n},USD\n" for n in range(1, 21)))
    read = []
    monkeypatch.setattr(bills, "mentions", lambda text, _: read.append(text) or [])
    books.ask(bills.close_paid)
    assert read == ["Pay the water bill", ""]


def test_tools_sum_cite_and_undo(books):
    rows = "2026-03-01,Cafe,-0.10,USD\n2026-03-02,Cafe,-0.20,USD\n2026-03-02,Cafe,-5,EUR\n"
    upload = books.upload(HEAD + rows + "2026-03-03,Transfer to savings,-900,USD\n")
    text = call(books, "sum_spending", start="2026-03-01", by="merchant")[1].text
    assert "Total: spent 0.30, income 0.00 USD" in text
    assert "Total: spent 5.00, income 0.00 EUR" in text
    listed = call(books, "list_payments", merchant="cafe")[1]
    assert [each.event_id for each in listed.sources] == upload.event_ids * 3
    for name in ("set_budget", "add_payment"):
        tool, result = call(books, name, amount="7", currency="USD")
        assert "7.00" in result.summary
        books.do(tool.undo, result.undo)
    assert len(books.entries()) == 4
    assert call(books, "list_budgets")[1].text.startswith("No budgets")


def test_exports_are_safe_and_valid(books):
    pay(books, "4.50", '=HYPERLINK("x")', note='a "b"\\\nc', account="招商银行信用卡(1356)")
    for kind in ("income", "refund", "transfer"):
        pay(books, 2, "@home", kind=kind, currency="EUR", account="my bank")
    rows = list(csv.DictReader(books.ask(export.as_csv, Filter()).splitlines(keepends=True)))
    assert (rows[0]["Amount"], rows[0]["Merchant"]) == ("-4.50", '\'=HYPERLINK("x")')
    assert rows[1]["Merchant"] == "'@home"
    loaded, errors, _ = loader.load_string(books.ask(export.as_beancount, Filter()))
    assert errors == []
    assert [each.payee for each in loaded if hasattr(each, "payee")][:2] == [
        '=HYPERLINK("x")',
        "@home",
    ]
