"""The agent's tools: what they find, what they admit, and that each change can be undone."""

import json
import re
from datetime import UTC, datetime
from decimal import Decimal

import pytest

from lifeloom.core.errors import InvalidError
from lifeloom.features.ledger.tools import TOOLS
from lifeloom.services.gateway import menu
from tests.ledger.test_use import HEAD, call, pay

ROWS = (
    "2026-01-20,Uniqlo,-60,USD\n2026-02-03,Refund Uniqlo,60,USD\n2026-02-04,MCDONALDS 123,-7,USD\n"
    "2026-02-05,Tesco,-30,USD\n2026-02-09,Tesco,-12,USD\n2026-02-10,Lidl,-8,USD\n"
    "2026-02-11,Transfer to savings,-900,USD\n"
)


@pytest.fixture(autouse=True)
def in_march(time_travel):
    time_travel.moment = datetime(2026, 3, 20, 9, tzinfo=UTC)


def text(books, name="list_payments", **arguments):
    return call(books, name, **arguments)[1].text


def ids(books, **arguments):
    return re.findall(r"id=(\S+)", text(books, **arguments))


def state(books):
    return [
        (e.day, e.merchant, e.amount, e.category, list(e.tags), e.split, len(e.sources))
        for e in books.entries()
    ]


def test_a_listing_counts_all_and_pages(books):
    books.upload(HEAD + "".join(f"2026-03-02,Cafe,-{n}.00,USD\n" for n in range(1, 46)))
    first = text(books, largest_first=True)
    assert first.startswith("45 entries from the first to the last. Total: spent 1035.00")
    assert first.index("$45.00") < first.index("$44.00")
    assert first.endswith("cursor=40")
    assert len({*ids(books), *ids(books, cursor="40")}) == 45


def test_filters_and_what_a_sum_admits(books):
    books.upload(HEAD + ROWS)
    pay(books, 5, "Lidl", account="Amex 1005", tags="Lisbon")
    for wanted, expected in (
        ({"merchant": ["tesco", "McDonald's"]}, "spent 49.00"),
        ({"merchant": "tesco, lidl", "end": "2026-02-28"}, "spent 50.00"),
        ({"account": "amex"}, "spent 5.00"),
        ({"tag": "#lisbon"}, "spent 5.00"),
        ({"category": "Eating out"}, "spent 7.00"),
        ({"kind": "transfer"}, "900.00 USD out"),
        ({"kind": "refund", "start": "2026-02-01"}, "60.00 refunded"),
    ):
        for name in ("sum_spending", "list_payments"):
            assert expected in text(books, name, **wanted).splitlines()[0]
    assert "Tesco" in text(books, "sum_spending", merchant="Sainsbury")
    with pytest.raises(InvalidError, match="dining, groceries"):
        text(books, category="food")
    books.upload(HEAD + "2026-03-01,A,-1.00,USD\n2026-03-02,B,1x2,USD\n", "unclear.csv")
    books.hear("Payment of EUR 1.250 at SHOP with card ending 1234")
    said = text(books, "sum_spending", start="2026-02-01")
    assert "user's answer: 1." in said
    assert "wait for review: 1." in said
    assert "Refunds of 60.00 USD came in this period" in said
    assert "2026-02-11" in said


def test_an_adding_is_undone_after_its_removal_was(books):
    done = [call(books, "add_payment", amount=9, merchant="Lidl")]
    done.append(call(books, "remove_payments", ids=ids(books)))
    for (tool, result), left in zip(done[::-1], (1, 0), strict=True):
        books.do(tool.undo, json.loads(json.dumps(result.undo)))
        assert len(books.entries()) == left


def test_each_change_is_undone(books):
    books.upload(HEAD + ROWS)
    pay(books, 9, "Lidl", occurred_at="2026-02-10T09:00", tags="cash", category="gifts")
    before, tesco, lidl = state(books), ids(books, merchant="tesco"), ids(books, merchant="lidl")
    part = [{"category": "health", "amount": 2}]
    for name, arguments, check, expected in (
        ("change", {"ids": tesco[:1], "category": "health"}, {"category": "health"}, 12),
        ("change", {"ids": tesco, "add_tags": ["trip"]}, {"tag": "trip"}, 42),
        ("change", {"ids": tesco, "split": part}, {"category": "health"}, 4),
        (
            "change",
            {"ids": tesco[:1], "category": "health", "whole_merchant": True},
            {"category": "health"},
            42,
        ),
        ("merge", {"ids": lidl}, {"q": "lidl"}, 8),
        ("remove", {"q": "lidl"}, {}, 49),
    ):
        given = {"ids": ids(books, merchant="lidl")} if name == "remove" else arguments
        tool, result = call(books, f"{name}_payments", **given)
        assert books.spent(**check) == {"USD": Decimal(expected)}
        books.do(tool.undo, json.loads(json.dumps(result.undo)))
        assert state(books) == before


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("How much have I spent on groceries in 2026?", "sum_spending list_payments"),
        ("上个月吃饭花了多少钱？", "sum_spending list_payments"),
        ("Recategorise Tesco as health", "change_payments list_payments"),
        ("把那笔瑞幸删掉", "remove_payments list_payments"),
        ("这两笔重复了", "merge_payments list_payments"),
        ("How many orders did I place?", "sum_spending list_payments"),
        ("去年电费一共交了多少", "sum_spending list_payments"),
        ("Am I over budget?", "list_budgets"),
        ("Remove the dentist appointment", ""),
    ],
)
def test_a_message_gets_only_its_tools(message, expected):
    described = menu.described(TOOLS, message, may_act=True)
    assert re.findall(r"^\w+", described, re.M) == expected.split()
    assert len(described.encode()) < 900
