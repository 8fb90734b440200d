"""Subtotals of the booked entries, kept sealed for each month, so that a sum opens few values.

They are only a short cut. A trigger notes a small change in `ledger_changes`, by which they are
amended when read. A larger one clears them, and the month's entries are added up instead. Either
lasts until `refresh` has run.
"""

from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from decimal import Decimal
from typing import Any, Literal, NamedTuple, get_args

from dateutil.relativedelta import relativedelta
from pydantic_core import from_json
from sqlalchemy import ARRAY, Date, any_, literal, select
from sqlmodel import col

from lifeloom.core.app import App, Tx
from lifeloom.features.ledger.figures import Figures, padded
from lifeloom.features.ledger.filters import SEALED, Filter, conditions, day_column
from lifeloom.features.ledger.models import Entry
from lifeloom.features.ledger.sighting import Direction, Kind

Detail = Literal["account", "day", "merchant"]  # each has a column of `ledger_months`
_DAY, _MONTH = timedelta(days=1), relativedelta(months=1)


class Subtotal(NamedTuple):
    """Of a month's entries that agree in all that a filter asks of figures, and in one detail."""

    month: str
    currency: str
    kind: Kind
    direction: Direction
    shown_category: str | None
    account_id: str | None
    key: int | str | None  # the account's id, the merchant's label or the day
    name: str  # of the detail, as the latest entry spells it
    amount: Decimal
    entries: int
    further_parts: int = 0  # of split entries, each of which is counted in another category
    tags: Sequence[str] = ()

    @property
    def shares(self) -> tuple[str | None]:
        return (self.shown_category,)


_NAME, _AMOUNT = map(Subtotal._fields.index, ("name", "amount"))


def subtotals(tx: Tx, wanted: Filter, *details: Detail) -> list[list[Subtotal]]:
    """In each detail, the oldest month first. A refund counts when its purchase was made."""
    wanted = wanted.resolved(tx)
    start, end = wanted.start or date.min, wanted.end or date.max
    found, days = [list[Subtotal]() for _ in details], list[date]()
    for month in [] if wanted.needs_entries else _months(tx, start, end, details):
        if month.is_kept and start <= month.first and month.last <= end:
            for parts, detail in zip(found, details, strict=True):
                parts += filter(wanted.covers, month.opened(tx, detail))
        else:
            days += _days(max(month.first, start), min(month.last, end))
    rows = _rows(tx, wanted, days) if days or wanted.needs_entries else []
    for parts, detail in zip(found, details, strict=True):
        parts += filter(wanted.covers, _added_up(rows, detail))
    return [sorted(parts, key=lambda each: each.month) for parts in found]


def days_without(tx: Tx, wanted: Filter) -> list[date]:
    """The days of the months in which, by their subtotals, no such entry counts."""
    is_narrow = wanted.category or wanted.currency or wanted.account or wanted.tag
    if wanted.only == "removed" or not is_narrow:
        return []
    return [
        day
        for month in _months(tx, date.min, date.max, ["account"])
        if month.is_kept and not any(map(wanted.covers, month.opened(tx, "account")))
        for day in _days(month.first, month.last)
    ]


def note_changes(tx: Tx) -> None:
    """Let this transaction's small changes keep the subtotals. It must call `booking.changed`."""
    tx.sql("SET LOCAL lifeloom.notes_changes = on")


def refresh(app: App, user_id: int) -> None:
    """A month a transaction. Whoever changes its entries meanwhile waits for its row."""
    with app.transaction(user_id) as tx:
        months = _months(tx, date.min, date.max, ["account"])
    for month in sorted(months, key=lambda each: each.first, reverse=True):
        if month.is_kept and not month.changes:
            continue
        with app.transaction(user_id, is_durable=False) as tx:
            tx.sql("SELECT FROM ledger_months WHERE month = %s FOR UPDATE", month.first)
            rows = _rows(tx, Filter(), _days(month.first, month.last))
            tx.sql(
                "UPDATE ledger_months SET by_account = %s, by_day = %s, by_merchant = %s "
                "WHERE month = %s",
                *(app.keyring.seal(padded(_added_up(rows, each))) for each in get_args(Detail)),
                month.first,
            )
            noted = "DELETE FROM ledger_changes WHERE counts_on BETWEEN %s AND %s"
            tx.sql(noted, month.first, month.last)


class _Month(NamedTuple):
    first: date
    sealed: dict[Detail, bytes]
    changes: list[tuple[date, int | None, bytes, bool]]  # as entries' rows, and whether added

    @property
    def last(self) -> date:
        return self.first + _MONTH - _DAY

    @property
    def is_kept(self) -> bool:
        return all(self.sealed.values())

    def opened(self, tx: Tx, detail: Detail) -> list[Subtotal]:
        kept = []
        for fields in from_json(tx.app.keyring.open(self.sealed[detail])):
            fields[_AMOUNT] = Decimal(fields[_AMOUNT])
            kept.append(Subtotal(*fields))
        if not self.changes:
            return kept
        gone, added = (
            _added_up(Filter().sift(tx, [c[:3] for c in self.changes if c[3] == side]), detail)
            for side in (False, True)
        )
        return _amended(kept, gone, added)


def _months(tx: Tx, start: date, end: date, details: Sequence[Detail]) -> list[_Month]:
    """In one statement, so that the subtotals and their changes are of one moment."""
    query = f"""
        SELECT month, ARRAY(
            SELECT (counts_on, merchant_label, figures, is_added) FROM ledger_changes
            WHERE counts_on >= month AND counts_on < (month + interval '1 month')::date
        ), {", ".join(f"by_{detail}" for detail in details)}
        FROM ledger_months WHERE month BETWEEN %s AND %s
    """
    rows = tx.driver().execute(query, [start.replace(day=1), end], binary=True)
    return [
        _Month(first, dict(zip(details, sealed, strict=True)), changes)
        for first, changes, *sealed in rows
    ]


def _amended(kept: list[Subtotal], gone: list[Subtotal], added: list[Subtotal]) -> list[Subtotal]:
    def group(part: Subtotal) -> tuple[Any, ...]:
        return *part[:_NAME], *part.tags

    found = {group(part): part for part in kept}
    for sign, parts in ((1, added), (-1, gone)):
        for part in parts:
            old = found.setdefault(group(part), part)
            if old is not part:
                found[group(part)] = old._replace(
                    amount=old.amount + sign * part.amount,
                    entries=old.entries + sign * part.entries,
                    further_parts=old.further_parts + sign * part.further_parts,
                )
    return [part for part in found.values() if part.entries or part.further_parts]


def _days(first: date, last: date) -> list[date]:
    return list(map(date.fromordinal, range(first.toordinal(), last.toordinal() + 1)))


def _rows(tx: Tx, wanted: Filter, days: list[date]) -> list[tuple[Any, Figures]]:
    day = day_column(wanted)
    when = day == any_(literal(days, ARRAY(Date)))
    if wanted.needs_entries:  # a month in which nothing counts may still have had a refund
        when = day.between(wanted.start or date.min, wanted.end or date.max)
    query = select(day, col(Entry.merchant_label), SEALED).where(when, *conditions(tx, wanted))
    in_order = query.order_by(col(Entry.day), col(Entry.occurred_at))
    return list(wanted.sift(tx, tx.connection().execute(in_order).all()))


def _added_up(rows: Iterable[tuple[Any, Figures]], detail: Detail) -> list[Subtotal]:
    found: dict[tuple[Any, ...], tuple[str, Decimal, int, int]] = {}
    nothing = ("", Decimal(), 0, 0)
    for (counts_on, merchant_label, _), each in rows:
        day = counts_on.isoformat()
        key: int | str | None
        if detail == "account":
            key, name = each.account_id, each.account
        elif detail == "merchant":
            key, name = merchant_label, each.merchant
        else:
            key = name = day
        shares = each.shares.items() if each.split else [(each.shown_category, each.amount)]
        for place, (category, share) in enumerate(shares):
            group = day[:7], each.currency, each.kind, each.direction, category, each.account_id
            # Taken out and put back, so that the latest spelling comes last.
            _, amount, entries, further = found.pop(whole := (group, key, *each.tags), nothing)
            found[whole] = name, amount + share, entries + (not place), further + bool(place)
    return [
        Subtotal._make((*group, key, *total, tags)) for (group, key, *tags), total in found.items()
    ]
