"""Sums. Each is for one currency: currencies are never added together."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from typing import Annotated, Literal

from dateutil.relativedelta import relativedelta
from pydantic import Field

from lifeloom.core.accounts.users import today
from lifeloom.core.app import Tx
from lifeloom.features.ledger.figures import MOVES
from lifeloom.features.ledger.filters import Filter
from lifeloom.features.ledger.money import exact
from lifeloom.features.ledger.subtotals import Detail, Subtotal, subtotals

Month = Annotated[str, Field(pattern=r"^(19[7-9][0-9]|2[01][0-9]{2})-(0[1-9]|1[0-2])$")]
Grouping = Literal["category", "merchant", "account", "day", "month"]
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
class CurrencyReport:
    currency: str
    spent: Decimal
    income: Decimal
    refunded: Decimal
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


def sums(tx: Tx, wanted: Filter, by: Grouping | None = None, limit: int | None = None) -> list[Sum]:
    """Days and months come in order, and the rest with the most spent first."""
    detail: Detail = "day" if by == "day" else "merchant" if by == "merchant" else "account"
    return _grouped(subtotals(tx, wanted, detail)[0], by)[:limit]


def _key_and_name(part: Subtotal, by: Grouping | None) -> tuple[object, str]:
    if by is None:
        return None, ""
    if by == "month":
        return part.month, part.month
    if by == "category":
        return part.shown_category, part.shown_category or ""
    return part.key, part.name if part.key else ""


def _grouped(parts: list[Subtotal], by: Grouping | None) -> list[Sum]:
    groups, names = defaultdict[tuple[str, object], list[Subtotal]](list), {}
    for part in parts:
        if part.kind not in MOVES:
            key, names[key] = _key_and_name(part, by)
            groups[part.currency, key].append(part)
    found = [_sum(currency, names[key], own) for (currency, key), own in groups.items()]
    if by in ("day", "month"):
        return sorted(found, key=lambda each: (each.key, each.currency))
    return sorted(found, key=lambda each: (-each.spent, each.currency, each.key))


def _sum(currency: str, name: str, parts: list[Subtotal]) -> Sum:
    total, count = dict.fromkeys(("expense", "income", "refund"), Decimal()), 0
    for part in parts:
        total[part.kind] += part.amount
        count += part.entries
    expense, income, refunded = total.values()
    return Sum(currency, name, exact(expense - refunded), exact(income), exact(refunded), count)


def monthly_report(tx: Tx, month: str | None = None) -> Report:
    first = first_day(tx, month)
    wanted = month_from(first)
    since = first - relativedelta(months=TREND_MONTHS - 1)
    [earlier] = subtotals(tx, Filter(start=since, end=first - relativedelta(days=1)), "account")
    parts, by_merchant = subtotals(tx, wanted, "day", "merchant")
    categories, days = _grouped(parts, "category"), _grouped(parts, "day")
    merchants, months = _grouped(by_merchant, "merchant"), _grouped(earlier + parts, "month")

    def report(total: Sum) -> CurrencyReport:
        def own(found: list[Sum]) -> list[Sum]:
            return [each for each in found if each.currency == total.currency]

        return CurrencyReport(
            *(total.currency, total.spent, total.income, total.refunded),
            [each for each in own(categories) if each.spent],
            [each for each in own(merchants) if each.key and each.spent > 0][:TOP_MERCHANTS],
            own(days),
            own(months),
        )

    totals = sorted(_grouped(parts, None), key=lambda each: (-each.count, each.currency))
    return Report(f"{first:%Y-%m}", list(map(report, totals)))


def latest_month(tx: Tx) -> str:
    """This month, unless the books end before it."""
    latest = tx.sql("SELECT max(day) FROM ledger_entries WHERE state = 'booked'").scalar()
    return f"{min(latest or date.max, today(tx)):%Y-%m}"
