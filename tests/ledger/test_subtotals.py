"""Sums are right whether they come from kept subtotals or from the entries."""

import random
from datetime import date, timedelta
from decimal import Decimal
from typing import get_args

from lifeloom.features.ledger import corrections, editing, reports
from lifeloom.features.ledger.editing import Changes
from lifeloom.features.ledger.filters import Filter
from lifeloom.services.events import stream


def test_kept_subtotals_equal_the_entries_after_any_change(books):
    chance, first = random.Random(5), date(2026, 1, 20)

    def statement():
        rows = (
            f"{first + timedelta(chance.randrange(70))},{chance.choice(['Tesco', 'Uber', 'Qwop'])},"
            f"-{chance.randrange(1, 9000) / 100:.2f},{chance.choice(['USD', 'EUR'])}"
            for _ in range(25)
        )
        return "\n".join(["Date,Description,Amount,Currency", *rows])

    def check():
        start = first + timedelta(chance.randrange(12))
        for wanted in ({}, {"start": start, "end": date(2026, 3, 9)}, {"category": "health"}):
            expected = {}
            for each in books.entries(**wanted):
                expected[each.currency] = expected.get(each.currency, 0) + each.amount
            for by in set(get_args(reports.Grouping)) - {"tag"}:
                found = dict.fromkeys(expected, Decimal())
                for each in books.ask(reports.sums, Filter(**wanted), by):
                    found[each.currency] += each.spent
                assert found == expected

    uploads = [books.upload(statement()) for _ in range(2)]
    one, other, *_ = books.entries()
    for action, *arguments in (
        (editing.change_entry, one.id, Changes(category="health")),
        (editing.change_entry, one.id, Changes(amount=1, occurred_at="2025-12-31T23:00")),
        (editing.change_entry, other.id, Changes(tags="trip", merchant="Lidl")),
        (editing.add_entry, editing.NewEntry(amount=3, occurred_at="2026-02-02T10:00")),
        (corrections.remove_entry, other.id),
        (stream.delete_upload, uploads[0].id),
    ):
        books.ask(action, *arguments)
        check()  # before the subtotals are made again
        books.account.work("restate_entries", "watch_money")
        stale = "SELECT count(*) FROM ledger_months WHERE by_day IS NULL"
        stale += " OR EXISTS (TABLE ledger_changes)"
        assert books.ask(lambda tx: tx.sql(stale).scalar()) == 0  # noqa: B023
        check()
