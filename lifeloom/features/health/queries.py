"""Reads health data, with each day counted once however many providers gave it."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import date
from typing import Any
from uuid import UUID

from sqlmodel import col, select

from lifeloom.core.app import Tx
from lifeloom.core.columns import SealedNumber
from lifeloom.core.errors import InvalidError
from lifeloom.core.paging import Page, Paging, offset_of, page_of
from lifeloom.features.health.metrics import METRICS, Metric
from lifeloom.features.health.models import Curve, Origin, Reading, Sync

_COLUMNS = "metric, day, value, origin, event_id"
_PREFERRED = "origin, created_at DESC"
_SOURCES = {origin.value: origin.name.lower() for origin in Origin}
_NUMBER = SealedNumber()


@dataclass(slots=True)
class Value:
    date: date
    value: float
    unit: str
    source: str
    event_id: UUID

    @property
    def is_apple(self) -> bool:
        return Origin[self.source.upper()].is_apple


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


def _chosen(tx: Tx, rows: Iterable[Any]) -> dict[tuple[str, date], Value]:
    """Of rows in the preferred order. A total only grows, so its largest is the most complete."""
    found: dict[tuple[str, date], Value] = {}
    dialect = tx.app.engine.dialect
    for name, day, sealed, origin, event_id in rows:
        metric, first = METRICS[name], found.get((name, day))
        if first is None or metric.is_total:
            value = _NUMBER.process_result_value(sealed, dialect) or 0.0
            if first is None or value > first.value:
                found[name, day] = Value(day, value, metric.unit, _SOURCES[origin], event_id)
    return found


def values(
    tx: Tx, metric: Metric, start: date, end: date, paging: Paging | None = None
) -> list[Value]:
    """Newest first. A day without a value is left out."""
    within = "FROM health_readings WHERE metric = %s AND day BETWEEN %s AND %s"
    if paging:
        query = f"SELECT DISTINCT day {within} ORDER BY day DESC LIMIT %s OFFSET %s"
        window = tx.sql(query, metric.name, start, end, paging.limit, offset_of(paging)).all()
        if not window:
            return []
        start, end = window[-1].day, window[0].day
    wanted = _COLUMNS if metric.is_total else f"DISTINCT ON (day) {_COLUMNS}"
    query = f"SELECT {wanted} {within} ORDER BY day DESC, {_PREFERRED}"
    return list(_chosen(tx, tx.sql(query, metric.name, start, end).all()).values())


def page_of_values(tx: Tx, metric: Metric, start: date, end: date, paging: Paging) -> Page[Value]:
    found = values(tx, metric, start, end, Paging(paging.cursor, paging.limit + 1))
    following = str(offset_of(paging) + paging.limit) if len(found) > paging.limit else None
    return Page(found[: paging.limit], following)


def days(tx: Tx, wanted: Collection[date]) -> dict[date, dict[str, Value]]:
    """Every metric of these days, in the order of `METRICS`."""
    query = f"SELECT {_COLUMNS} FROM health_readings WHERE day = ANY(%s) ORDER BY day, {_PREFERRED}"
    found = defaultdict[date, dict[str, Value]](dict)
    for (name, day), value in _chosen(tx, tx.sql(query, list(wanted)).all()).items():
        found[day][name] = value
    return {day: {n: each[n] for n in METRICS if n in each} for day, each in found.items()}


def curves(tx: Tx, day: date) -> dict[str, Curve]:
    query = select(Reading.metric, Reading.curve).where(Reading.day == day)
    rows = tx.exec(query.order_by(col(Reading.origin).desc(), col(Reading.created_at)))
    return {name: list(curve) for name, curve in rows if curve}  # the preferred comes last


def list_syncs(tx: Tx, paging: Paging) -> Page[Sync]:
    return page_of(tx, select(Sync), paging)
