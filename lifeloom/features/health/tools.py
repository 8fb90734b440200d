"""Tools for health data, the health log and Garmin."""

from datetime import date, timedelta
from typing import Any
from uuid import UUID

from pydantic import Field

from lifeloom.core.accounts import users
from lifeloom.core.accounts.users import zone_of
from lifeloom.core.app import Tx
from lifeloom.core.clock import Day
from lifeloom.core.language import counted
from lifeloom.core.paging import Paging
from lifeloom.features.health import baselines, comparisons, log_tools, logs, queries, workouts
from lifeloom.features.health import questions as asked
from lifeloom.features.health.describing import figures, workout_line
from lifeloom.features.health.garmin import connector
from lifeloom.features.health.metrics import MAIN, Metric, duration, metric_named, shown
from lifeloom.features.health.models import Log, Workout
from lifeloom.services.gateway.tool import (
    EVERY_DOOR,
    Arguments,
    Level,
    Origin,
    Result,
    Source,
    Tool,
)
from lifeloom.services.llm.prompts import fence
from lifeloom.services.sources import managing, syncing

MAX_LINES = 60
MAX_SPAN = timedelta(days=366 * 40)
_GAPS = "What is not listed was not measured; it is not zero."

type _Lines = list[tuple[str, UUID | None]]


class OneDay(Arguments):
    day: Day | None = Field(default=None, description="A night counts for the day it ends on")


class Span(Arguments):
    start: Day | None = None
    end: Day | None = None


class History(Span):
    metric: str = Field(default="", max_length=60, description=", ".join(m.name for m in MAIN))


def _result(lines: _Lines, nothing: str, after: str = "") -> Result:
    if not lines:
        return Result(nothing)
    sources = {event_id: Source(event_id, text) for text, event_id in lines if event_id}
    marked = (f"{text} {sources[at].mark}" if at else text for text, at in lines)
    return Result(f"{fence('\n'.join(marked))}\n{after}".strip(), list(sources.values()))


def _span(tx: Tx, given: Span, origin: Origin, days: int) -> tuple[date, date]:
    start, end, today = given.start, given.end, users.today(tx)
    if not (start or end) and (named := asked.span_asked(tx, origin)):
        start, end = named[0], max(min(named[1], today), named[0])
    end = end or today
    queries.check_span(start, end)
    return max(start or end - timedelta(days - 1), end - MAX_SPAN), end


def _workout_line(tx: Tx, workout: Workout) -> tuple[str, UUID]:
    when = f"{workout.started_at.astimezone(zone_of(tx)):%a %Y-%m-%d %H:%M}"
    return f"{when} {workout_line('en', workout)} {workout.name}".strip(), workout.event_id


def _log_line(tx: Tx, log: Log) -> tuple[str, UUID | None]:
    when = f"{log.occurred_at.astimezone(zone_of(tx)):%a %Y-%m-%d %H:%M}"
    return f"{when} {logs.line('en', log)} (id {log.id})", log.event_id


def _day(tx: Tx, arguments: OneDay, origin: Origin) -> Result:
    start, end = _span(tx, Span(start=arguments.day, end=arguments.day), origin, days=1)
    start, lines = max(start, end - timedelta(days=2)), list[tuple[str, UUID | None]]()
    days = queries.days(tx, [start + timedelta(n) for n in range((end - start).days + 1)])
    for day, values in sorted(days.items()):
        listed = "; ".join(figures("en", {name: each.value for name, each in values.items()}))
        lines.append((f"{day:%a %Y-%m-%d}: {listed}", next(iter(values.values())).event_id))
    lines += [(baselines.worded("en", d), d.event_id) for d in baselines.departures(tx, start, end)]
    lines += [_workout_line(tx, each) for each in workouts.between(tx, start, end)]
    lines += [_log_line(tx, each) for each in logs.between(tx, start, end)]
    latest = queries.latest_day(tx)
    nothing = f"There is no health data for {end}. The latest day with any: {latest or 'none'}."
    return _result(lines[:MAX_LINES], nothing, _GAPS)


def _metric_lines(tx: Tx, metric: Metric, start: date, end: date, in_full: bool) -> _Lines:
    trend = queries.trend(tx, metric, start, end)
    if trend.mean is None:
        return []
    low, mean, high = (shown("en", metric, n or 0) for n in (trend.low, trend.mean, trend.high))
    days = counted(trend.days, "day")
    text = f"{metric.title}, {start} to {end}: mean {mean} over {days} ({low} to {high})."
    if metric.is_total:
        text += f" Total {shown('en', metric, trend.total or 0)}."
    length = end - start + timedelta(days=1)
    if (before := queries.trend(tx, metric, start - length, end - length)).mean is not None:
        days = counted(before.days, "day")
        text += f" The period before: {shown('en', metric, before.mean)} over {days}."
    if usual := baselines.baseline(tx, metric, end):
        bounds = " to ".join(shown("en", metric, each) for each in (usual.low, usual.high))
        text += f" Usual range: {bounds} (from {usual.days} days)."
    values = queries.values(tx, metric, start, end, Paging(limit=31))
    lines: _Lines = [(text, values[0].event_id)]
    if in_full and trend.days == len(values):
        lines += [
            (f"{v.date:%a %Y-%m-%d}: {shown('en', metric, v.value)}", v.event_id) for v in values
        ]
    elif in_full:
        lines += [
            (f"{trend.period} of {point.date}: {shown('en', metric, point.value)}", None)
            for point in trend.points[-120:]
            if point.value is not None
        ]
    return lines


def _history(tx: Tx, arguments: History, origin: Origin) -> Result:
    start, end = _span(tx, arguments, origin, days=30)
    named = (
        [metric_named(arguments.metric)] if arguments.metric else asked.metrics_asked(tx, origin)
    )
    metrics = named or MAIN
    lines = [each for m in metrics for each in _metric_lines(tx, m, start, end, len(metrics) < 3)]
    names = {metric.name for metric in metrics}
    unusual = baselines.departures(tx, max(start, end - timedelta(days=30)), end)
    lines += [
        (baselines.worded("en", d), d.event_id) for d in unusual if d.baseline.metric in names
    ]
    compared = (each for each in comparisons.compare(tx, end) if each.metric in names)
    lines += [(comparisons.worded("en", each), None) for each in compared]
    latest = queries.latest_day(tx, named[0] if named else None)
    nothing = f"There are no values from {start} to {end}. The latest day: {latest or 'none'}."
    return _result(lines, nothing, f"{_GAPS} A comparison shows no cause.")


def _activities(tx: Tx, arguments: Span, origin: Origin) -> Result:
    start, end = _span(tx, arguments, origin, days=30)
    found = workouts.between(tx, start, end)
    period = f"{start} to {end}"
    lines: _Lines = [
        (f"{sport}, {period}: {counted(n, 'time')}, {duration('en', seconds)}, {km:.1f} km", None)
        for sport, n, seconds, km in workouts.by_sport(found)
    ]
    lines += [_workout_line(tx, each) for each in found[::-1][:MAX_LINES]]
    return _result(lines, f"There are no workouts from {period}.")


def _logs(tx: Tx, arguments: Span, origin: Origin) -> Result:
    start, end = _span(tx, arguments, origin, days=7)
    page = logs.list_logs(tx, Paging(limit=MAX_LINES), start, end)
    more = "There are earlier entries too." if page.next_cursor else ""
    lines = [_log_line(tx, each) for each in page.items]
    return _result(lines, f"Nothing was logged from {start} to {end}.", more)


def _sync(tx: Tx, arguments: Arguments, origin: Origin) -> Result:
    lines = []
    sources = managing.sources_of(tx, connector.KIND)
    for source, view in zip(sources, managing.views(tx, sources), strict=True):
        if view.state in ("paused", "needs_sign_in"):
            lines.append(
                f"Not started: Garmin is {view.state}. The user can fix that under Health."
            )
        else:
            syncing.request(tx, source)
            lines.append(
                f"A sync has started. The last that worked: {view.succeeded_at or 'none'}."
            )
    return Result("\n".join(lines))


def _has_data(tx: Tx) -> bool:
    """Until there is any, the tools cost no tokens."""
    return queries.has_data(tx) or logs.has_any(tx)


def _reading(name: str, description: str, arguments: Any, run: Any, cue: Any) -> Tool[Any]:
    return Tool(
        name, description, arguments, run, Level.READ, "full", EVERY_DOOR, _has_data, cue=cue
    )


TOOLS: list[Tool[Any]] = [
    _reading("health_day", "One day's health in detail.", OneDay, _day, asked.DAY_CUE),
    _reading(
        "health_history",
        "A health metric's history, trend, usual range and links to alcohol or meetings.",
        History,
        _history,
        asked.HISTORY_CUE,
    ),
    _reading("list_workouts", "List workouts.", Span, _activities, asked.ACTIVITIES_CUE),
    _reading("list_health_log", "List logged meals, drinks and more.", Span, _logs, asked.LOGS_CUE),
    *log_tools.TOOLS,
    # It only fetches what the schedule would, and so counts as a read.
    Tool(
        "sync_garmin",
        "Fetch the latest from Garmin.",
        Arguments,
        _sync,
        Level.READ,
        is_available=lambda tx: bool(managing.sources_of(tx, connector.KIND)),
        cue=asked.SYNC_CUE,
    ),
]
