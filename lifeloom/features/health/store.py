"""Stores findings. Storing the same again changes nothing."""

from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from datetime import date, datetime, timedelta
from itertools import batched
from typing import NamedTuple
from uuid import UUID

from sqlmodel import col, delete, select

from lifeloom.core import clock, outbox
from lifeloom.core.app import Tx
from lifeloom.core.columns import new_id
from lifeloom.core.upserts import upsert
from lifeloom.features.health import day_parts, readings
from lifeloom.features.health.event_texts import (
    DESCRIBE,
    day_draft,
    describe_again,
    record_local,
    workout_draft,
)
from lifeloom.features.health.findings import Findings
from lifeloom.features.health.models import (
    TOPIC,
    DayPart,
    Exercise,
    Provider,
    Reading,
    Reply,
    Workout,
)

_BATCH = 400
_SAME_START = timedelta(minutes=1)
_NEAR = timedelta(hours=12)


class _Span(NamedTuple):
    start: datetime
    end: datetime
    event_id: UUID


def store(tx: Tx, provider: Provider, found: Findings, wait: timedelta | None = None) -> None:
    """With `wait`, events that changed are worded again only once no more has come for so long."""
    tx.lock_events()
    by_day = defaultdict[date, dict[str, float]](dict)
    for (name, day), value in found.values.items():
        by_day[day][name] = value
    changed = set[UUID]()
    for days in batched(sorted(by_day), _BATCH):
        changed |= _store_days(tx, provider, {day: by_day[day] for day in days}, found)
    for starts in batched(sorted(found.workouts), _BATCH):
        changed |= _store_workouts(tx, provider, [found.workouts[start] for start in starts])
    if wait:
        outbox.enqueue(tx, DESCRIBE.kind, changed, clock.now() + wait)
    else:
        for event_ids in batched(changed, _BATCH):
            describe_again(tx, event_ids)
    if changed:
        tx.announce(TOPIC)


def erase(tx: Tx, provider: UUID) -> None:
    """Events follow, through a trigger."""
    tx.lock_events()
    for table in (Reading, DayPart, Workout, Reply):
        tx.exec(delete(table).where(col(table.provider) == provider))
    tx.announce(TOPIC)


def _store_days(
    tx: Tx, provider: Provider, days: dict[date, dict[str, float]], found: Findings
) -> set[UUID]:
    """Returns the events that were there already and now have other values."""
    dated = select(col(Reading.day), Reading.event_id).where(col(Reading.day).in_(days))
    known = dict(tx.exec(dated.distinct()).all())
    drafts = {day: day_draft(tx, day, values) for day, values in days.items() if day not in known}
    added = record_local(tx, list(drafts.values())) if drafts else []
    events = known | dict(zip(drafts, added, strict=True))
    changed = readings.write(tx, provider, found, days, events)
    if day_parts.keep(tx, provider, found, events):
        day_parts.join(tx, known.values())
    return changed - set(added)


def _is_same(first: _Span, second: _Span) -> bool:
    """Two devices start and stop a little apart, and not all count pauses."""
    shorter, longer = sorted(span.end - span.start for span in (first, second))
    overlap = min(first.end, second.end) - max(first.start, second.start)
    return 2 * overlap >= (shorter if abs(first.start - second.start) <= _SAME_START else longer)


def _span(workout: Exercise, event_id: UUID) -> _Span:
    seconds = min(workout.elapsed_seconds or 0, 4 * workout.duration_seconds)
    length = timedelta(seconds=max(seconds, workout.duration_seconds))
    return _Span(workout.started_at, workout.started_at + length, event_id)


def _store_workouts(tx: Tx, provider: Provider, workouts: list[Exercise]) -> set[UUID]:
    """The rows of one workout share its event. `workouts` are in order of time."""
    near = col(Workout.started_at).between(
        workouts[0].started_at - _NEAR, workouts[-1].started_at + _NEAR
    )
    spans = sorted(_span(each, each.event_id) for each in tx.exec(select(Workout).where(near)))
    drafts, matched, joined = {}, [], dict[UUID, _Span]()
    for workout in workouts:
        span = _span(workout, new_id())
        low = bisect_left(spans, span.start - _NEAR, key=lambda each: each.start)
        high = bisect_right(spans, span.end, key=lambda each: each.start)
        twin = next((each for each in spans[low:high] if _is_same(each, span)), None)
        # Two legs of a race may each resemble the whole, and must not become one.
        if twin and _is_same(joined.setdefault(twin.event_id, span), span):
            span = span._replace(event_id=twin.event_id)
        else:
            drafts[span.event_id] = workout_draft(tx, f"workout {span.event_id}", workout)
            insort(spans, span)
        matched.append(span.event_id)
    added = dict(zip(drafts, record_local(tx, list(drafts.values())), strict=True))
    rows = (
        {"event_id": added.get(key, key), **workout.model_dump(), **provider.columns()}
        for workout, key in zip(workouts, matched, strict=True)
    )
    upsert(tx, Workout, rows, ["user_id", "started_at", "provider"], Exercise.model_fields)
    tx.expire_all()
    return set(matched) - set(added)
