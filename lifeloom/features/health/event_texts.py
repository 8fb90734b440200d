"""Words days and workouts as events, so that search finds them and answers can cite them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import date
from uuid import UUID

from babel.dates import format_date
from sqlmodel import col, select

from lifeloom.core import outbox
from lifeloom.core.accounts.users import language_for, start_of, zone_of
from lifeloom.core.app import Tx
from lifeloom.core.jobs import Job
from lifeloom.core.language import Language, translate
from lifeloom.features.health import day_parts, queries
from lifeloom.features.health.metrics import METRICS, duration, shown
from lifeloom.features.health.models import TOPIC, Exercise, Reading, Workout
from lifeloom.features.health.sports import sport_title
from lifeloom.features.health.workouts import is_best
from lifeloom.services.events.models import Event
from lifeloom.services.events.stream import Draft, delete_events
from lifeloom.services.search.index import record

SOURCE = "health"


def record_quietly(tx: Tx, drafts: Sequence[Draft]) -> list[UUID]:
    """Health is analysed in code and has its own section of the digest."""
    tx.announce(TOPIC)
    return record(tx, [replace(draft, quiet=True) for draft in drafts]).ids


def record_local(tx: Tx, drafts: Sequence[Draft]) -> list[UUID]:
    """Each is listed and searched under the day and time of its place, in whichever zone."""
    zone = zone_of(tx)
    placed = [
        replace(draft, occurred_at=draft.occurred_at.replace(tzinfo=zone), is_local=True)
        for draft in drafts
    ]
    return record_quietly(tx, placed)


def figures(language: Language, values: Mapping[str, float]) -> list[str]:
    return [
        f"{translate(language, metric.title)} {shown(language, metric, values[name])}"
        for name, metric in METRICS.items()
        if name in values
    ]


def workout_figures(language: Language, workout: Exercise) -> list[str]:
    meters, pulse = workout.distance_meters, workout.average_heart_rate
    parts = [
        duration(language, workout.duration_seconds),
        meters and (f"{meters / 1000:.2f} km" if meters >= 1000 else f"{meters:.0f} m"),
        workout.ascent_meters and f"↑ {workout.ascent_meters:,.0f} m",
        pulse and shown(language, METRICS["heart_rate"], pulse),
        workout.calories and f"{workout.calories:,.0f} kcal",
    ]
    return [str(part) for part in parts if part]


def workout_line(language: Language, workout: Exercise) -> str:
    listed = ", ".join(workout_figures(language, workout))
    return f"{sport_title(language, workout.sport)}: {listed}"


def day_draft(tx: Tx, day: date, values: Mapping[str, float]) -> Draft:
    language = language_for(tx)
    return Draft(
        source=SOURCE,
        external_id=f"day {day}",
        kind="health_day",
        title=translate(language, "Health on $day", day=format_date(day, "full", locale=language)),
        text="\n".join(figures(language, values)),
        occurred_at=start_of(tx, day),
    )


def workout_draft(tx: Tx, external_id: str, workout: Exercise) -> Draft:
    language = language_for(tx)
    return Draft(
        source=SOURCE,
        external_id=external_id,
        kind="workout",
        title=workout.name or sport_title(language, workout.sport),
        text=f"{workout_line(language, workout)}\n{workout.sport.replace('_', ' ')}",
        occurred_at=workout.local_start,
    )


def describe_again(tx: Tx, event_ids: Collection[UUID]) -> None:
    """Bring events up to date with their rows. One without rows is deleted."""
    tx.lock_events()
    dated = select(col(Reading.day), Reading.event_id).where(col(Reading.event_id).in_(event_ids))
    days = dict(tx.exec(dated.distinct()).all())
    drafts = [
        day_draft(tx, day, {name: each.value for name, each in found.items()})
        for day, found in queries.days(tx, days).items()
    ]
    workouts = tx.exec(select(Workout).where(col(Workout.event_id).in_(event_ids), is_best())).all()
    named = select(Event.id, Event.external_id)
    names = dict(tx.exec(named.where(col(Event.id).in_([w.event_id for w in workouts]))).all())
    drafts += [workout_draft(tx, names[each.event_id], each) for each in workouts]
    record_local(tx, drafts)
    if empty := set(event_ids) - {*days.values(), *names}:
        delete_events(tx, list(empty))


def _follow_rows(tx: Tx, event_ids: set[UUID]) -> None:
    day_parts.join(tx, event_ids)  # a day may have lost one of its parts
    describe_again(tx, event_ids)


DESCRIBE = Job("describe_health", outbox.claiming(_follow_rows, locks_events=True), batch=200)
