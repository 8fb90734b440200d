"""Reads workouts, with each counted once however many providers gave it."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date, timedelta
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, exists, tuple_
from sqlalchemy.orm import aliased
from sqlmodel import col, func, select
from sqlmodel.sql.expression import SelectOfScalar

from lifeloom.core.app import Tx
from lifeloom.core.paging import Page, Paging, page_of
from lifeloom.features.health.models import Workout

_LONGEST_RACE = timedelta(days=1)
_SLACK_SECONDS = 60
_MOST_PAUSED = 1.5  # elapsed over timed; a longer pause could hold a workout of its own


class Total(NamedTuple):
    sport: str
    times: int
    seconds: float
    kilometers: float


def is_best(row: Any = Workout) -> ColumnElement[bool]:
    """Of the rows about one workout, it has the best origin."""
    twin: Any = aliased(Workout)
    is_better = tuple_(twin.origin, twin.id) < tuple_(row.origin, row.id)
    return ~exists().where(twin.event_id == row.event_id, is_better)


def _length(row: Any) -> Any:
    return func.greatest(row.elapsed_seconds, row.duration_seconds)


def _is_leg() -> ColumnElement[bool]:
    """It lies within a longer one. Garmin lists a triathlon whole, and its FIT file by the leg."""
    whole: Any = aliased(Workout)
    later_by = func.extract("epoch", col(Workout.started_at) - whole.started_at)
    return exists().where(
        whole.started_at.between(col(Workout.started_at) - _LONGEST_RACE, Workout.started_at),
        _length(whole) > _length(Workout),
        _length(whole) <= _MOST_PAUSED * whole.duration_seconds,
        later_by + _length(Workout) <= _length(whole) + _SLACK_SECONDS,
        is_best(whole),
    )


@cache  # its aliases are slow to build
def _counted() -> SelectOfScalar[Workout]:
    return select(Workout).where(is_best(), ~_is_leg())


def list_workouts(
    tx: Tx, paging: Paging, start: date | None = None, end: date | None = None
) -> Page[Workout]:
    return page_of(tx, _within(start, end), paging, by="started_at")


def _within(start: date | None, end: date | None) -> SelectOfScalar[Workout]:
    return _counted().where(col(Workout.day).between(start or date.min, end or date.max))


def days_with_one(tx: Tx, start: date, end: date) -> set[date]:
    query = select(col(Workout.day)).where(col(Workout.day).between(start, end), is_best())
    return set(tx.exec(query))


def between(tx: Tx, start: date, end: date) -> list[Workout]:
    return list(tx.exec(_within(start, end).order_by(col(Workout.started_at))))


def by_sport(workouts: Iterable[Workout]) -> list[Total]:
    groups = defaultdict[str, list[Workout]](list)
    for each in workouts:
        groups[each.sport].append(each)
    return [
        Total(
            sport,
            len(own),
            sum(each.duration_seconds for each in own),
            sum(each.distance_meters or 0 for each in own) / 1000,
        )
        for sport, own in groups.items()
    ]
