"""Sums. Each is for one currency: currencies are never added together."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from typing import Annotated, Literal

from dateutil.relativedelta import relativedelta
from pydantic import Field
from sqlmodel import col, select

from lifeloom.core.accounts.users import today
from lifeloom.core.app import Tx
from lifeloom.features.ledger.figures import MOVES
from lifeloom.features.ledger.filters import SEALED, Filter, conditions
from lifeloom.features.ledger.models import Entry
from lifeloom.features.ledger.money import exact
from lifeloom.features.ledger.subtotals import Detail, Subtotal, subtotals

Month = Annotated[str, Field(pattern=r"^(19[7-9][0-9]|2[01][0-9]{2})-(0[1-9]|1[0-2])$")]
Grouping = Literal["category", "merchant", "account", "tag", "day", "month"]
TREND_MONTHS = 12
TOP_MERCHANTS = 10


@dataclass(frozen=True)
class Sum:
    currency: str
    key: str  # the category, name, day or month; empty for a whole period
    spent: Decimal  # after refunds
    income: Decimal
    refunded: Decimal
    count: int


@dataclass(frozen=True)
class InDoubt:
    """Payments that count once, and may each turn out to be two."""

    currency: str
    amount: Decimal
    count: int


@dataclass(frozen=True)
class CurrencyReport:
    currency: str
    spent: Decimal
    income: Decimal
    refunded: Decimal
    in_doubt: InDoubt | None = None
    categories: list[Sum] = field(default_factory=list)
    merchants: list[Sum] = field(default_factory=list)
    days: list[Sum] = field(default_factory=list)
    months: list[Sum] = field(default_factory=list)  # the year up to this one


@dataclass(frozen=True)
class Report:
    month: str
    currencies: list[CurrencyReport]


def first_day(tx: Tx, month: str | None = None) -> date:
    return date.fromisoformat(f"{month}-01") if month else today(tx).replace(day=1)


def month_from(first: date) -> Filter:
    return Filter(start=first, end=first + relativedelta(months=1, days=-1))


def sums(tx: Tx, wanted: Filter, by: Grouping | None = None) -> list[Sum]:
    """Days and months come in order, and the rest with the most spent first."""
    return grouped(parts_for(tx, wanted, by), by)


def in_doubt(tx: Tx, wanted: Filter) -> list[InDoubt]:
    if wanted.only == "removed":
        return []
    doubtful = sums(tx, wanted.model_copy(update={"only": "duplicates"}))
    return [InDoubt(e.currency, e.spent + 2 * e.refunded + e.income, e.count) for e in doubtful]


def parts_for(tx: Tx, wanted: Filter, by: Grouping | None) -> list[Subtotal]:
    detail: Detail = "day" if by == "day" else "merchant" if by == "merchant" else "account"
    [parts] = subtotals(tx, wanted, detail)
    if wanted.category:  # there, a part of a split entry stands for the entry
        return [p._replace(entries=p.entries + p.further_parts, further_parts=0) for p in parts]
    return parts


def _keys_and_names(part: Subtotal, by: Grouping | None) -> Iterable[tuple[object, str]]:
    if by is None:
        return [(None, "")]
    if by == "month":
        return [(part.month, part.month)]
    if by == "category":
        return [(part.shown_category, part.shown_category or "")]
    if by == "tag":
        return [(tag.casefold(), tag) for tag in part.tags]
    return [(part.key, part.name if part.key else "")]


def grouped(parts: list[Subtotal], by: Grouping | None) -> list[Sum]:
    """An entry counts under each of its tags, and with none it is left out."""
    groups, names = defaultdict[tuple[str, object], list[Subtotal]](list), {}
    for part in parts:
        for key, name in _keys_and_names(part, by) if part.kind not in MOVES else ():
            names[key] = name
            groups[part.currency, key].append(part)
    found = [_sum(currency, names[key], own, by) for (currency, key), own in groups.items()]
    if by in ("day", "month"):
        return sorted(found, key=lambda each: (each.key, each.currency))
    return sorted(found, key=lambda each: (-each.spent, each.currency, each.key))


def _sum(currency: str, name: str, parts: list[Subtotal], by: Grouping | None) -> Sum:
    total, count = dict.fromkeys(("expense", "income", "refund"), Decimal()), 0
    for part in parts:
        total[part.kind] += part.amount
        count += part.entries + (part.further_parts if by == "category" else 0)
    expense, income, refunded = total.values()
    return Sum(currency, name, exact(expense - refunded), exact(income), exact(refunded), count)


def refunds_of_earlier_purchases(tx: Tx, wanted: Filter) -> list[Sum]:
    """Those that came in the period and count before it."""
    if not wanted.start or wanted.kind or wanted.as_paid:
        return []
    wanted = wanted.resolved(tx)
    query = select(SEALED).where(
        Entry.kind == "refund",
        col(Entry.day).between(wanted.start, wanted.end or date.max),
        col(Entry.counts_on) < wanted.start,
        *conditions(tx, wanted),
    )
    amounts = defaultdict[str, list[Decimal]](list)
    for _, each in wanted.sift(tx, tx.connection().execute(query)):
        amounts[each.currency].append(wanted.share_of(each))
    totals = ((c, exact(sum(own, Decimal())), len(own)) for c, own in sorted(amounts.items()))
    return [Sum(c, "", -total, exact(Decimal()), total, count) for c, total, count in totals]


def monthly_report(tx: Tx, month: str | None = None) -> Report:
    first = first_day(tx, month)
    wanted = month_from(first)
    since = first - relativedelta(months=TREND_MONTHS - 1)
    [earlier] = subtotals(tx, Filter(start=since, end=first - relativedelta(days=1)), "account")
    parts, by_merchant = subtotals(tx, wanted, "day", "merchant")
    categories, days = grouped(parts, "category"), grouped(parts, "day")
    merchants, months = grouped(by_merchant, "merchant"), grouped(earlier + parts, "month")

    doubtful = {each.currency: each for each in in_doubt(tx, wanted)}

    def report(total: Sum) -> CurrencyReport:
        def own(found: list[Sum]) -> list[Sum]:
            return [each for each in found if each.currency == total.currency]

        return CurrencyReport(
            *(total.currency, total.spent, total.income, total.refunded),
            doubtful.get(total.currency),
            [each for each in own(categories) if each.spent],
            [each for each in own(merchants) if each.key and each.spent > 0][:TOP_MERCHANTS],
            own(days),
            own(months),
        )

    totals = sorted(grouped(parts, None), key=lambda each: (-each.count, each.currency))
    return Report(f"{first:%Y-%m}", list(map(report, totals)))


def latest_month(tx: Tx) -> str:
    """This month, unless the books end before it."""
    latest = tx.sql("SELECT max(day) FROM ledger_entries WHERE state = 'booked'").scalar()
    return f"{min(latest or date.max, today(tx)):%Y-%m}"
