"""Reads health data, with each day counted once however many providers gave it."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal
from uuid import UUID

from sqlmodel import select

from lifeloom.core.app import Tx
from lifeloom.core.errors import InvalidError
from lifeloom.core.paging import Page, Paging, offset_of, page_of
from lifeloom.features.health.metrics import METRICS, Metric
from lifeloom.features.health.models import Curve, Origin, Sync

Period = Literal["day", "week", "month"]
_TOTALS = [name for name, metric in METRICS.items() if metric.is_total]
# A total only grows, so the largest is the most complete. Otherwise the best origin counts.
_PREFERRED = "origin, created_at DESC"
_LARGEST = (
    "SELECT day, max(value) AS value FROM health_readings "
    "WHERE metric = %s AND day BETWEEN %s AND %s GROUP BY day"
)


@dataclass(frozen=True)
class Value:
    date: date
    value: float
    unit: str
    source: str
    event_id: UUID

    @property
    def is_apple(self) -> bool:
        return Origin[self.source.upper()].is_apple


@dataclass(frozen=True)
class Point:
    date: date  # the first day of its period
    value: float | None  # the mean of the days that have one
    days: int


@dataclass(frozen=True)
class Trend:
    metric: str
    unit: str
    period: Period
    points: list[Point]
    days: int
    mean: float | None = None
    low: float | None = None
    high: float | None = None
    total: float | None = None  # of a metric that adds up, such as steps


def check_span(start: date | None, end: date | None) -> None:
    if start and end and start > end:
        raise InvalidError("The end is before the start. Swap them.")


def latest_day(tx: Tx, metric: Metric | None = None) -> date | None:
    where, names = ("WHERE metric = %s", [metric.name]) if metric else ("", [])
    day: date | None = tx.sql(f"SELECT max(day) FROM health_readings {where}", *names).scalar()
    return day


def has_data(tx: Tx, start: date = date.min, end: date = date.max) -> bool:
    within = "WHERE day BETWEEN %s AND %s"
    query = f"SELECT EXISTS (SELECT FROM health_readings {within}) "
    query += f"OR EXISTS (SELECT FROM health_workouts {within})"
    return bool(tx.sql(query, start, end, start, end).scalar())


def _chosen(metric: Metric, columns: str) -> str:
    return (
        f"SELECT DISTINCT ON (day) {columns} FROM health_readings "
        "WHERE metric = %s AND day BETWEEN %s AND %s "
        f"ORDER BY day DESC, {'value DESC, ' * metric.is_total}{_PREFERRED}"
    )


def _value(name: str, day: date, value: float, origin: int, event_id: UUID) -> Value:
    return Value(day, value, METRICS[name].unit, Origin(origin).name.lower(), event_id)


def values(
    tx: Tx, metric: Metric, start: date, end: date, paging: Paging | None = None
) -> list[Value]:
    """Newest first. A day without a value is left out."""
    window = (paging.limit, offset_of(paging)) if paging else (None, 0)
    query = f"{_chosen(metric, 'day, value, origin, event_id')} LIMIT %s OFFSET %s"
    return [_value(metric.name, *row) for row in tx.sql(query, metric.name, start, end, *window)]


def page_of_values(tx: Tx, metric: Metric, start: date, end: date, paging: Paging) -> Page[Value]:
    found = values(tx, metric, start, end, Paging(paging.cursor, paging.limit + 1))
    following = str(offset_of(paging) + paging.limit) if len(found) > paging.limit else None
    return Page(found[: paging.limit], following)


def days(tx: Tx, wanted: Collection[date]) -> dict[date, dict[str, Value]]:
    """Every metric of these days, in the order of `METRICS`."""
    rows = tx.sql(
        "SELECT DISTINCT ON (day, metric) metric, day, value, origin, event_id "
        "FROM health_readings WHERE day = ANY(%s) "
        f"ORDER BY day, metric, CASE WHEN metric = ANY(%s) THEN -value END, {_PREFERRED}",
        *(list(wanted), _TOTALS),
    )
    found = defaultdict[date, dict[str, Value]](dict)
    for row in rows:
        found[row.day][row.metric] = _value(*row)
    return {day: {n: each[n] for n in METRICS if n in each} for day, each in found.items()}


def curves(tx: Tx, day: date) -> dict[str, Curve]:
    query = "SELECT DISTINCT ON (metric) metric, curve FROM health_readings "
    query += f"WHERE day = %s AND curve IS NOT NULL ORDER BY metric, {_PREFERRED}"
    return dict(tx.sql(query, day).all())


def trend(tx: Tx, metric: Metric, start: date, end: date) -> Trend:
    """The database reduces a long span to weeks or months, so its length hardly matters."""
    length = (end - start).days
    period: Period = "day" if length <= 92 else "week" if length <= 400 else "month"
    # Neither form needs a sort.
    daily = _LARGEST if metric.is_total else _chosen(metric, "day, value")
    rows = tx.sql(
        f"SELECT date_trunc('{period}', day::timestamp)::date, sum(value), count(*), min(value), "
        f"max(value) FROM ({daily}) AS chosen GROUP BY 1",
        *(metric.name, start, end),
    ).all()
    known = {day: Point(day, round(total / n, 4), n) for day, total, n, *_ in rows}
    points = [known.get(day) or Point(day, None, 0) for day in _periods(period, start, end)]
    if not (count := sum(row[2] for row in rows)):
        return Trend(metric.name, metric.unit, period, points, 0)
    total = sum(row[1] for row in rows)
    low, high = min(row[3] for row in rows), max(row[4] for row in rows)
    figures = round(total / count, 4), low, high, round(total, 4) if metric.is_total else None
    return Trend(metric.name, metric.unit, period, points, count, *figures)


def _periods(period: Period, start: date, end: date) -> list[date]:
    if period == "month":
        months = range(start.year * 12 + start.month - 1, end.year * 12 + end.month)
        return [date(month // 12, month % 12 + 1, 1) for month in months]
    first, step = (start - timedelta(start.weekday()), 7) if period == "week" else (start, 1)
    return [first + timedelta(n) for n in range(0, (end - first).days + 1, step)]


def list_syncs(tx: Tx, paging: Paging) -> Page[Sync]:
    return page_of(tx, select(Sync), paging)
