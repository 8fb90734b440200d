"""A change of time zone moves no payment."""

import random
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from lifeloom.core.paging import Paging
from lifeloom.features.ledger import (
    budgets,
    editing,
    entries,
    export,
    recurring,
    reports,
)
from lifeloom.features.ledger.editing import Changes, NewEntry
from lifeloom.features.ledger.filters import Filter
from lifeloom.features.ledger.statements import imports
from lifeloom.features.ledger.statements.answers import Answer
from lifeloom.services.events import stream
from tests.ledger.keep_released_books import move

ZONES = [
    *("Europe/London", "America/New_York", "Asia/Shanghai", "Pacific/Kiritimati", "UTC"),
    *("Pacific/Pago_Pago", "Asia/Kathmandu", "Australia/Lord_Howe", "America/Toronto"),
]
EDGES = [
    date(2026, 2, 28),
    date(2026, 3, 1),
    date(2026, 3, 8),
    date(2026, 3, 29),
    date(2026, 3, 31),
]


def all_that_is_dated(books):
    listed = books.entries()
    return {
        "entries": [(each.id, each.day, each.occurred_at.isoformat()) for each in listed],
        "prompts": [books.ask(entries.described, each) for each in listed],
        "filtered": [len(books.entries(start=day, end=day)) for day in EDGES],
        "reports": [books.ask(reports.monthly_report, f"2026-0{n}") for n in (2, 3, 4)],
        "budgets": books.ask(budgets.list_budgets, "2026-03"),
        "recurring": books.ask(recurring.list_recurring),
        "exports": [books.ask(form, Filter()) for form in (export.as_csv, export.as_beancount)],
    }


@pytest.mark.parametrize("seed", range(6))
def test_nothing_moves_and_nothing_is_added(books, time_travel, seed):
    time_travel.moment = datetime(2026, 4, 10, 12, tzinfo=UTC)
    chance = random.Random(seed)
    home, *others = chance.sample(ZONES, 3)
    clocks = ["", " 00:10:00", " 23:50:00", "T23:30:00+09:00", "T00:30:00Z"]
    rows = [(chance.choice(EDGES), chance.choice(clocks), n) for n in range(1, 16)]
    rows += [(date(2026, month, 1), "", 99) for month in (1, 2, 3, 4)]
    sign = chance.choice(["", "$"])  # either way, the zone decides the currency
    statement = "Date,Description,Amount\n" + "".join(
        f"{day}{clock},{'Netflix' if n == 99 else 'Cafe'},-{sign}{n}.00\n" for day, clock, n in rows
    )
    move(books, home)
    upload = books.upload(statement)
    days = {each.amount: each.day for each in books.entries()}
    assert all(days[n] == day for day, clock, n in rows if "Z" not in clock and n != 99)
    late = datetime(2026, 3, 31, 23, 55, tzinfo=ZoneInfo(home))
    books.hear("Card ending 1234 was charged $50.00 at DELI.", late)
    books.do(editing.add_entry, NewEntry(amount=60, occurred_at=late.astimezone(UTC)))
    assert {each.day for each in books.entries() if each.amount in (50, 60)} == {late.date()}
    books.do(budgets.set_budget, budgets.NewBudget(amount=9000))
    texts = [books.ask(stream.get_event, each).text for each in upload.event_ids]
    before = all_that_is_dated(books)
    assert len(before["recurring"]) == 1
    for count, zone in enumerate(others, 1):
        move(books, zone)
        assert all_that_is_dated(books) == before
        again = books.ask(imports.view_import, books.upload(statement + "\n" * count).id)
        assert again.known == again.rows == len(rows)
        books.do(imports.answer_import, upload.id, Answer(skip_unreadable=True))
        for entry in chance.sample(books.entries(), 3):  # saving its form as it is shown
            form = Changes(occurred_at=entry.occurred_at.replace(tzinfo=None, second=0))
            books.do(editing.change_entry, entry.id, form)
        assert all_that_is_dated(books) == before
        assert [books.ask(stream.get_event, each).text for each in upload.event_ids] == texts


def test_a_statement_read_after_a_move_joins_the_texts_from_before_it(books):
    move(books, "Europe/London")
    books.hear("Card ending 1234 was charged £5.00 at DELI.", "2026-03-02 23:40")
    move(books, "Asia/Tokyo")
    books.upload("Date,Description,Amount,Currency\n2026-03-02 23:40:10,DELI,-5.00,GBP\n")
    assert [(each.day.day, len(each.sources)) for each in books.entries()] == [(2, 2)]


def test_pages_follow_the_days_whatever_the_clocks(books):
    start = datetime(2026, 3, 1, tzinfo=UTC)
    for n, zone in enumerate(ZONES):
        moment = (start + timedelta(hours=3 * n)).astimezone(ZoneInfo(zone))
        books.do(editing.add_entry, NewEntry(amount=n + 1, occurred_at=moment))
    found, paging = [], Paging(limit=2)
    while paging:
        page = books.ask(entries.list_entries, Filter(), paging)
        found += page.items
        paging = page.next_cursor and Paging(page.next_cursor, 2)
    assert found == books.entries() == sorted(found, key=lambda each: each.day, reverse=True)
