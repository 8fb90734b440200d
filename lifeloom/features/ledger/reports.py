"""Sums, by SQL. Each is for one currency: currencies are never added together."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from typing import Annotated, Any, Literal

from dateutil.relativedelta import relativedelta
from pydantic import Field
from sqlalchemy import Date, DateTime, case, cast, literal_column, null, select, text, union_all
from sqlmodel import col, func

from lifeloom.core import clock
from lifeloom.core.accounts.users import today, within_days, zone_of
from lifeloom.core.app import Tx
from lifeloom.features.ledger.entries import Filter, conditions
from lifeloom.features.ledger.models import Entry
from lifeloom.features.ledger.money import exact

Month = Annotated[str, Field(pattern=r"^(19[7-9][0-9]|2[01][0-9]{2})-(0[1-9]|1[0-2])$")]
Grouping = Literal["category", "merchant", "account", "day", "month"]
TREND_MONTHS = 12
TOP_MERCHANTS = 10
_REFUND_MOMENT = """coalesce(
    (SELECT occurred_at FROM ledger_entries purchase WHERE purchase.id = ledger_entries.refund_of),
    ledger_entries.occurred_at)"""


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


@dataclass(frozen=True)
class Account:
    id: str
    name: str
    currency: str
    money_in: Decimal
    money_out: Decimal
    count: int


def first_day(tx: Tx, month: str | None = None) -> date:
    return date.fromisoformat(f"{month}-01") if month else today(tx).replace(day=1)


def month_from(first: date) -> Filter:
    return Filter(start=first, end=first + relativedelta(months=1, days=-1))


def _counted(tx: Tx, wanted: Filter) -> Any:
    """Spending, income and refunds. A refund counts when its purchase was made."""
    shared: list[Any] = [
        col(c) for c in (Entry.id, Entry.currency, Entry.kind, Entry.amount, Entry.category)
    ]
    shared += [col(Entry.merchant_label), col(Entry.account_label)]
    plain = select(*shared, col(Entry.occurred_at).label("moment")).where(
        *conditions(tx, wanted, text("kind IN ('expense', 'income')"))
    )
    moment = literal_column(_REFUND_MOMENT, DateTime(timezone=True))
    refunds = select(*shared, moment.label("moment")).where(
        *conditions(tx, wanted.model_copy(update={"end": None}), text("kind = 'refund'"))
    )
    refunds = refunds.where(*within_days(tx, moment, wanted.start, wanted.end))
    return union_all(plain, refunds).subquery().c


def sums(tx: Tx, wanted: Filter, by: Grouping | None = None, limit: int | None = None) -> list[Sum]:
    """Days and months come in order, and the rest with the most spent first."""
    rows = _counted(tx, wanted)
    local = func.timezone(zone_of(tx).key, rows.moment)
    key: Any = {
        None: cast(null(), Date),
        "category": func.coalesce(rows.category, "other"),
        "merchant": rows.merchant_label,
        "account": rows.account_label,
        "day": cast(local, Date),
        "month": cast(func.date_trunc("month", local), Date),
    }[by].label("key")
    expense, income, refunded = (
        func.sum(case((rows.kind == kind, rows.amount), else_=0))
        for kind in ("expense", "income", "refund")
    )
    spent = (expense - refunded).label("spent")
    query = select(rows.currency, key, spent, income, refunded, func.count())
    query = query.group_by(rows.currency, "key").limit(limit)
    order = key if by in ("day", "month") else spent.desc()
    found = tx.connection().execute(query.order_by(order, rows.currency)).all()
    keys = [row[1] for row in found]
    if by in ("merchant", "account"):
        names = _names(tx, by, keys)
    else:
        names = {key: f"{key:%Y-%m}" if by == "month" else str(key) for key in keys if key}
    return [Sum(c, names.get(k, ""), exact(s), exact(i), exact(r), n) for c, k, s, i, r, n in found]


def _names(tx: Tx, column: str, labels: Sequence[int | None]) -> dict[int, str]:
    """As the latest entry spells each."""
    latest = tx.sql(
        f"SELECT label, (SELECT {column} FROM ledger_entries WHERE {column}_label = label "
        "ORDER BY occurred_at DESC LIMIT 1) FROM unnest(%s::bigint[]) label",
        list(set(filter(None, labels))),
    )
    return {label: tx.app.keyring.open(sealed).decode() for label, sealed in latest if sealed}


def monthly_report(tx: Tx, month: str | None = None) -> Report:
    first = first_day(tx, month)
    wanted = month_from(first)
    year = wanted.model_copy(update={"start": first - relativedelta(months=TREND_MONTHS - 1)})
    parts = defaultdict[tuple[str, str], list[Sum]](list)
    periods: dict[Grouping, Filter] = {"category": wanted, "day": wanted, "month": year}
    for by, period in periods.items():
        for each in sums(tx, period, by):
            parts[each.currency, by].append(each)
    totals = [each for part in parts.values() for each in part if each.key == f"{first:%Y-%m}"]
    reports = []
    for total in sorted(totals, key=lambda each: (-each.count, each.currency)):
        own = wanted.model_copy(update={"currency": total.currency})
        merchants = sums(tx, own, "merchant", TOP_MERCHANTS)
        reports.append(
            CurrencyReport(
                *(total.currency, total.spent, total.income, total.refunded),
                [each for each in parts[total.currency, "category"] if each.spent],
                [each for each in merchants if each.key and each.spent > 0],
                parts[total.currency, "day"],
                parts[total.currency, "month"],
            )
        )
    return Report(f"{first:%Y-%m}", reports)


def latest_month(tx: Tx) -> str:
    """This month, unless the books end before it."""
    latest = tx.sql("SELECT max(occurred_at) FROM ledger_entries WHERE state = 'booked'").scalar()
    return f"{min(latest or clock.now(), clock.now()).astimezone(zone_of(tx)):%Y-%m}"


def list_accounts(tx: Tx) -> list[Account]:
    """Each card, account or balance that an entry names, with all that went through it."""
    rows = tx.sql(
        "SELECT account_label, currency, coalesce(sum(amount) FILTER (WHERE direction = 'in'), 0), "
        "coalesce(sum(amount) FILTER (WHERE direction = 'out'), 0), count(*) FROM ledger_entries "
        "WHERE state = 'booked' AND account_label IS NOT NULL GROUP BY 1, 2 ORDER BY 5 DESC, 1 "
        "LIMIT 200"
    ).all()
    names = _names(tx, "account", [row[0] for row in rows])
    return [Account(str(a), names.get(a, ""), c, exact(i), exact(o), n) for a, c, i, o, n in rows]
