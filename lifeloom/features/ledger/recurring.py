"""Charges that come round, and rises in their price."""

from bisect import bisect, bisect_left
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from itertools import pairwise
from typing import Literal, NamedTuple
from uuid import UUID

from dateutil.relativedelta import relativedelta
from sqlalchemy import Integer, type_coerce
from sqlmodel import col, func, select

from lifeloom.core import once
from lifeloom.core.accounts.users import language_for, today
from lifeloom.core.app import Tx
from lifeloom.core.language import translate
from lifeloom.features.ledger.budgets import PUSH_RULE
from lifeloom.features.ledger.entries import view_entry
from lifeloom.features.ledger.models import Entry
from lifeloom.features.ledger.money import exact, written
from lifeloom.services.feed import notes

Period = Literal["weekly", "monthly", "quarterly", "yearly"]
# The step, its length in days, the days that it may be off by, and the charges that prove it.
_PERIODS: dict[Period, tuple[relativedelta, int, int, int]] = {
    "weekly": (relativedelta(weeks=1), 7, 1, 4),
    "monthly": (relativedelta(months=1), 30, 4, 3),
    "quarterly": (relativedelta(months=3), 91, 6, 3),
    "yearly": (relativedelta(years=1), 365, 5, 2),
}
LOOKS_BACK = timedelta(days=800)
MAX_CHARGES = 130  # a merchant paid more often than weekly is a shop
LATEST = 6
FRESH = timedelta(days=35)


class _Charge(NamedTuple):
    entry_id: UUID
    day: date
    amount: Decimal
    merchant: str


@dataclass(frozen=True)
class Recurring:
    merchant: str
    amount: Decimal
    currency: str
    period: Period
    last_on: date
    next_on: date
    raised_from: Decimal | None  # the price before, if the last charge was higher
    entry_id: UUID  # of the last charge
    earlier_amount: Decimal | None = None  # before its price last changed
    changed_on: date | None = None  # the first charge at the present price


def _may_recur(days: list[int]) -> bool:
    """By the days alone, counted from today, so that most merchants' entries stay sealed."""
    for _, length, slack, least in _PERIODS.values():
        ends = days[bisect_left(days, -length - min(length, 40) - slack) :]
        if ends and least == len(days) == 2 and abs(days[1] - days[0] - length) <= slack:
            return True
        for _ in range(max(least, 3) - 1 if ends else 0):  # go back a period at a time
            steps = (end - length for end in set(ends))
            ends = [
                day
                for step in steps
                for day in days[bisect_left(days, step - slack) : bisect(days, step + slack)]
            ]
        if ends:
            return True
    return False


def _charges(tx: Tx, since: timedelta) -> list[tuple[str, list[_Charge]]]:
    """Of each merchant that was paid lately, in each currency, where some price repeats."""
    counted = (
        *(Entry.state == "booked", Entry.kind == "expense", col(Entry.twin_id).is_(None)),
        Entry.day >= today(tx) - LOOKS_BACK,
    )
    days = func.array_agg(type_coerce(col(Entry.day) - today(tx), Integer))
    paid_on = select(Entry.merchant_label, days).where(*counted).group_by(col(Entry.merchant_label))
    paid_on = paid_on.having(
        func.count().between(2, MAX_CHARGES), func.max(Entry.day) >= today(tx) - since
    )
    merchants = [label for label, own in tx.exec(paid_on) if _may_recur(sorted(own))]
    query = select(Entry.id, Entry.merchant_label, col(Entry.figures)).where(
        *counted, col(Entry.merchant_label).in_(merchants)
    )
    found = defaultdict[tuple[int | None, str], list[_Charge]](list)
    for entry_id, label, paid in tx.exec(query.order_by(col(Entry.day), col(Entry.occurred_at))):
        found[label, paid.currency].append(_Charge(entry_id, paid.day, paid.amount, paid.merchant))
    return [
        (currency, charges)
        for (_, currency), charges in found.items()
        if len({each.amount for each in charges}) < len(charges)
    ]


def list_recurring(tx: Tx, since: timedelta = LOOKS_BACK) -> list[Recurring]:
    """Those still running, the next due first."""
    found, now = [], today(tx)
    for currency, all_charges in _charges(tx, since):
        for charges, period in _series(all_charges):
            (step, days, _, _), (before, last) = _PERIODS[period], charges[-2:]
            if now <= last.day + step + timedelta(days=min(days, 40)):
                raised_from = exact(before.amount) if last.amount > before.amount else None
                charge = last.merchant, exact(last.amount), currency, period, last.day
                latest = last.day + step, raised_from, last.entry_id
                found.append(Recurring(*charge, *latest, *_last_change(charges)))
    return sorted(found, key=lambda each: (each.next_on, each.merchant))


def _last_change(charges: list[_Charge]) -> tuple[Decimal | None, date | None]:
    changes = [(exact(a.amount), b.day) for a, b in pairwise(charges) if a.amount != b.amount]
    return changes[-1] if changes else (None, None)


def _series(charges: list[_Charge]) -> list[tuple[list[_Charge], Period]]:
    """All of a merchant's charges, or else those of each price: it may sell several plans."""
    if period := _period(charges[-LATEST:]):
        return [(charges, period)]
    by_price = defaultdict[Decimal, list[_Charge]](list)
    for charge in charges:
        by_price[charge.amount].append(charge)
    plans = (each for each in by_price.values() if len(each) >= 4)
    return [(plan, period) for plan in plans if (period := _period(plan[-LATEST:]))]


def _period(charges: Sequence[_Charge]) -> Period | None:
    changes = sum(a.amount != b.amount for a, b in pairwise(charges))
    if changes > (len(charges) - 1) // 2:
        return None
    gaps = [(b.day - a.day).days for a, b in pairwise(charges)]
    for period, (_, days, slack, least) in _PERIODS.items():
        if len(charges) >= least and all(abs(gap - days) <= slack for gap in gaps):
            return period
    return None


def alert(tx: Tx) -> None:
    language = language_for(tx)
    for each in list_recurring(tx, FRESH):
        if not each.raised_from or each.last_on < today(tx) - FRESH:
            continue
        label = tx.need(Entry, each.entry_id).merchant_label
        if once.first_time(tx, f"price {label} {each.last_on:%Y-%m} {each.amount}"):
            old, new = (
                written(n, each.currency, language) for n in (each.raised_from, each.amount)
            )
            title = translate(language, "$merchant has raised its price", merchant=each.merchant)
            summary = translate(language, "It charged $new, up from $old.", new=new, old=old)
            sources = view_entry(tx, each.entry_id).event_ids
            note = notes.add_note(tx, notes.Draft("insight", title, summary, "", sources))
            notes.announce(tx, note, PUSH_RULE)
