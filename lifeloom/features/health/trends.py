"""A metric over a span of time, as the points of a chart."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal
from uuid import UUID

from sqlmodel import col, select

from lifeloom.core import outbox
from lifeloom.core.app import Tx
from lifeloom.core.jobs import Job
from lifeloom.core.upserts import upsert
from lifeloom.features.health import queries
from lifeloom.features.health.metrics import MAIN, Metric
from lifeloom.features.health.models import Series

Period = Literal["day", "week", "month"]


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


def trend(tx: Tx, metric: Metric, start: date, end: date) -> Trend:
    """A long span is reduced to weeks or months."""
    length = (end - start).days
    period: Period = "day" if length <= 92 else "week" if length <= 400 else "month"
    daily, firsts, points = _daily(tx, metric, start, end), _periods(period, start, end), []
    places = [max((first - start).days, 0) for first in firsts]
    for first, place, following in zip(firsts, places, [*places[1:], None], strict=True):
        own = [value for value in daily[place:following] if value is not None]
        points.append(Point(first, round(sum(own) / len(own), 4) if own else None, len(own)))
    if not (known := [value for value in daily if value is not None]):
        return Trend(metric.name, metric.unit, period, points, 0)
    total = round(sum(known), 4) if metric.is_total else None
    figures = round(sum(known) / len(known), 4), min(known), max(known), total
    return Trend(metric.name, metric.unit, period, points, len(known), *figures)


def _periods(period: Period, start: date, end: date) -> list[date]:
    if period == "month":
        months = range(start.year * 12 + start.month - 1, end.year * 12 + end.month)
        return [date(month // 12, month % 12 + 1, 1) for month in months]
    first, step = (start - timedelta(start.weekday()), 7) if period == "week" else (start, 1)
    return [first + timedelta(n) for n in range(0, (end - first).days + 1, step)]


def _daily(tx: Tx, metric: Metric, start: date, end: date) -> list[float | None]:
    """One place for each day. A year without its series is read from the readings."""
    query = select(Series.year, Series.days).where(Series.metric == metric.name)
    series = dict(tx.exec(query.where(col(Series.year).between(start.year, end.year))).all())
    if not series:
        return _from_readings(tx, metric, start, end)
    daily: list[float | None] = []
    for year in range(start.year, end.year + 1):
        new_year = date(year, 1, 1)
        first, last = max(start, new_year), min(end, date(year, 12, 31))
        if year in series:
            daily += series[year][(first - new_year).days : (last - new_year).days + 1]
        else:
            daily += _from_readings(tx, metric, first, last)
    return daily


def _from_readings(tx: Tx, metric: Metric, start: date, end: date) -> list[float | None]:
    daily: list[float | None] = [None] * ((end - start).days + 1)
    for each in queries.values(tx, metric, start, end):
        daily[(each.date - start).days] = each.value
    return daily


def _pack(tx: Tx, _: set[UUID]) -> None:
    """A trigger drops a year's series when one of its readings changes, and asks for this."""
    first, last = tx.sql("SELECT min(day), max(day) FROM health_readings").one()
    years = range(first.year, last.year + 1) if first else ()
    for year in set(years) - set(tx.exec(select(Series.year))):
        span = date(year, 1, 1), date(year, 12, 31)
        rows = (
            {"metric": metric.name, "year": year, "days": _from_readings(tx, metric, *span)}
            for metric in MAIN
        )
        upsert(tx, Series, rows, ["user_id", "metric", "year"], ["days"])


PACK = Job("pack_health_series", outbox.claiming(_pack, locks_events=True))
