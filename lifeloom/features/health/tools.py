"""Tools for health data, the health log and Garmin."""

from datetime import date, timedelta
from typing import Annotated, Any
from uuid import UUID

from pydantic import Field

from lifeloom.core.accounts.users import language_for, localise, today
from lifeloom.core.app import Tx
from lifeloom.core.clock import Day, Moment
from lifeloom.core.language import counted
from lifeloom.core.paging import Paging, slice_of
from lifeloom.features.health import (
    baselines,
    comparisons,
    logs,
    queries,
    questions,
    reviews,
    trends,
    workouts,
)
from lifeloom.features.health.event_texts import figures, workout_line
from lifeloom.features.health.garmin import connector
from lifeloom.features.health.metrics import MAIN, Metric, duration, metric_named, shown
from lifeloom.features.health.models import Log, LogKind, Workout
from lifeloom.services.events.models import Upload
from lifeloom.services.gateway.tool import (
    CHAT_ONLY,
    Arguments,
    Origin,
    Result,
    Source,
    ToolList,
    go_on,
)
from lifeloom.services.llm.prompts import fence
from lifeloom.services.search.terms import has_words
from lifeloom.services.sources import managing, syncing

MAX_LINES = 60
MAX_SPAN = timedelta(days=366 * 40)
_GAPS = "What is not listed was not measured; it is not zero."

type _Lines = list[tuple[str, UUID | None]]

Bound = Day | None
MetricName = Annotated[str, Field(max_length=60, description=", ".join(m.name for m in MAIN))]
OneDay = Annotated[Day | None, Field(description="A night counts for the day it ends on")]

TOOLS = ToolList(
    r"\b(?:log|ate|drank|drinks?|beers?|wine|meal|fast(?:ing)?|feel|supplement|vitamin|health)\b"
    r"|[吃喝]了|断食|感觉|补剂|健康"
)


class Details(Arguments):
    text: logs.Words = ""
    amount: logs.Amount | None = Field(default=None, description="kcal, drinks, dose or mood 1-5")
    unit: logs.Unit = ""
    occurred_at: Moment | None = Field(default=None, description="local ISO 8601; default now")
    ended_at: Moment | None = Field(default=None, description="ends a fast")


class NewEntry(Details):
    kind: LogKind


class Correction(Details):
    id: UUID
    delete: bool = False


def _result(lines: _Lines, nothing: str, after: str = "") -> Result:
    if not lines:
        return Result(nothing)
    sources = {event_id: Source(event_id, text) for text, event_id in lines if event_id}
    marked = (f"{text} {sources[at].mark}" if at else text for text, at in lines)
    return Result(f"{fence('\n'.join(marked))}\n{after}".strip(), list(sources.values()))


def _span(tx: Tx, start: Bound, end: Bound, origin: Origin, days: int) -> tuple[date, date]:
    now = today(tx)
    if not (start or end) and (named := questions.span_asked(tx, origin)):
        start, end = named[0], max(min(named[1], now), named[0])
    end = end or now
    queries.check_span(start, end)
    return max(start or end - timedelta(days - 1), end - MAX_SPAN), end


def _workout_line(workout: Workout) -> tuple[str, UUID]:
    when = f"{workout.local_start:%a %Y-%m-%d %H:%M}"
    return f"{when} {workout_line('en', workout)} {workout.name}".strip(), workout.event_id


def _log_line(log: Log) -> tuple[str, UUID | None]:
    when = f"{log.local_start:%a %Y-%m-%d %H:%M}"
    return f"{when} {logs.line('en', log)} (id {log.id})", log.event_id


def _has_data(tx: Tx) -> bool:
    """Until there is any, the tools cost no tokens."""
    return queries.has_data(tx) or logs.has_any(tx)


@TOOLS.read(is_available=_has_data, cue=questions.DAY_CUE)
def health_day(tx: Tx, day: OneDay = None, *, origin: Origin) -> Result:
    """One day's health in detail."""
    start, end = _span(tx, day, day, origin, days=1)
    start = max(start, end - timedelta(days=2))
    lines: _Lines = []
    days = queries.days(tx, [start + timedelta(n) for n in range((end - start).days + 1)])
    for on, values in sorted(days.items()):
        listed = "; ".join(figures("en", {name: each.value for name, each in values.items()}))
        lines.append((f"{on:%a %Y-%m-%d}: {listed}", next(iter(values.values())).event_id))
    lines += [(baselines.worded("en", d), d.event_id) for d in baselines.departures(tx, start, end)]
    lines += [_workout_line(each) for each in workouts.between(tx, start, end)]
    lines += [_log_line(each) for each in logs.between(tx, start, end)]
    latest = queries.latest_day(tx)
    nothing = f"There is no health data for {end}. The latest day with any: {latest or 'none'}."
    return _result(lines[:MAX_LINES], nothing, _GAPS)


def _metric_lines(tx: Tx, metric: Metric, start: date, end: date, in_full: bool) -> _Lines:
    trend = trends.trend(tx, metric, start, end)
    if trend.mean is None:
        return []
    low, mean, high = (shown("en", metric, n or 0) for n in (trend.low, trend.mean, trend.high))
    days = counted(trend.days, "day")
    text = f"{metric.title}, {start} to {end}: mean {mean} over {days} ({low} to {high})."
    if metric.is_total:
        text += f" Total {shown('en', metric, trend.total or 0)}."
    length = end - start + timedelta(days=1)
    if (before := trends.trend(tx, metric, start - length, end - length)).mean is not None:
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


@TOOLS.read(is_available=_has_data, cue=questions.HISTORY_CUE)
def health_history(
    tx: Tx, start: Bound = None, end: Bound = None, metric: MetricName = "", *, origin: Origin
) -> Result:
    """A health metric's history, trend, usual range and links to alcohol or meetings."""
    start, end = _span(tx, start, end, origin, days=30)
    named = [metric_named(metric)] if metric else questions.metrics_asked(tx, origin)
    metrics = named or MAIN
    lines = [each for m in metrics for each in _metric_lines(tx, m, start, end, len(metrics) < 3)]
    names = {each.name for each in metrics}
    unusual = baselines.departures(tx, max(start, end - timedelta(days=30)), end)
    lines += [
        (baselines.worded("en", d), d.event_id) for d in unusual if d.baseline.metric in names
    ]
    compared = (each for each in comparisons.compare(tx, end) if each.metric in names)
    lines += [(comparisons.worded("en", each), None) for each in compared]
    latest = queries.latest_day(tx, named[0] if named else None)
    nothing = f"There are no values from {start} to {end}. The latest day: {latest or 'none'}."
    return _result(lines, nothing, f"{_GAPS} A comparison shows no cause.")


@TOOLS.read(is_available=_has_data, cue=questions.ACTIVITIES_CUE)
def list_workouts(
    tx: Tx,
    start: Bound = None,
    end: Bound = None,
    sport: str = "",
    cursor: str = "",
    *,
    origin: Origin,
) -> Result:
    """List workouts."""
    start, end = _span(tx, start, end, origin, days=30)
    found = [each for each in workouts.between(tx, start, end) if has_words(each.sport, sport)]
    page = slice_of(found[::-1], Paging(cursor, MAX_LINES))
    period = f"{start} to {end}"
    lines: _Lines = [
        (f"{name}, {period}: {counted(n, 'time')}, {duration('en', seconds)}, {km:.1f} km", None)
        for name, n, seconds, km in workouts.by_sport(found)
    ]
    lines += [_workout_line(each) for each in page.items]
    return _result(lines, f"There are no workouts from {period}.", go_on(page).strip())


@TOOLS.read(is_available=_has_data, cue=questions.LOGS_CUE)
def list_health_log(
    tx: Tx,
    start: Bound = None,
    end: Bound = None,
    kind: LogKind | None = None,
    cursor: str = "",
    *,
    origin: Origin,
) -> Result:
    """List logged meals, drinks and more."""
    start, end = _span(tx, start, end, origin, days=7)
    page = logs.list_logs(tx, Paging(cursor, MAX_LINES), start, end, kind)
    lines = [_log_line(each) for each in page.items]
    return _result(lines, f"Nothing was logged from {start} to {end}.", go_on(page).strip())


def _photo(tx: Tx, origin: Origin) -> UUID | None:
    message = questions.message_of(tx, origin)
    uploads = (tx.get(Upload, each) for each in (message.upload_ids if message else []))
    return next(
        (each.id for each in uploads if each and each.media_type.startswith("image/")), None
    )


def _undo(tx: Tx, undo: dict[str, Any]) -> None:
    log = tx.get(Log, UUID(undo["id"]))
    if "entry" not in undo:
        if log:
            logs.remove(tx, log.id)
        return
    entry = logs.Entry.model_validate(undo["entry"])
    if entry.upload_id and not tx.get(Upload, entry.upload_id):
        entry.upload_id = None
    if undo["was_deleted"]:
        logs.save(tx, Log(id=UUID(undo["id"]), user_id=tx.user_id, **entry.model_dump()))
    elif log:
        logs.change(tx, log.id, entry.model_dump())


@TOOLS.write(undo=_undo)
def log_health(tx: Tx, arguments: NewEntry, origin: Origin) -> Result:
    """Log a meal, alcohol, supplement, feeling or fast that the user reports."""
    if origin.message_id:
        reviews.mark_as_logged(tx, origin.message_id)
    if arguments.kind == "fasting" and arguments.ended_at and (fast := logs.open_fast(tx)):
        return change_health_log(tx, Correction(id=fast.id, ended_at=arguments.ended_at), origin)
    photo = _photo(tx, origin) if arguments.kind == "meal" else None
    log = logs.add(tx, logs.Entry(**arguments.model_dump(), upload_id=photo))
    summary = localise(tx, "Logged: $entry", entry=logs.line(language_for(tx), log))
    return Result(f"Logged, with id {log.id}.", summary=summary, undo={"id": str(log.id)})


@TOOLS.write(is_available=logs.has_any, undo=_undo)
def change_health_log(tx: Tx, arguments: Correction, origin: Origin) -> Result:
    """Correct or delete an entry of the health log."""
    # Some models send every field, so an empty one changes nothing.
    if origin.message_id:
        reviews.mark_as_logged(tx, origin.message_id)
    language, log = language_for(tx), tx.need(Log, arguments.id)
    before = {"id": str(log.id), "entry": logs.Entry.model_validate(log).model_dump(mode="json")}
    if arguments.delete:
        entry = logs.line(language, logs.remove(tx, log.id))
        summary = localise(tx, "Removed from the log: $entry", entry=entry)
    else:
        changes = arguments.model_dump(exclude={"id", "delete"}, exclude_defaults=True)
        entry = logs.line(language, logs.change(tx, log.id, changes))
        summary = localise(tx, "Changed in the log: $entry", entry=entry)
    return Result("Done.", summary=summary, undo=before | {"was_deleted": arguments.delete})


# It only fetches what the schedule would, and so counts as a read.
@TOOLS.read(
    doors=CHAT_ONLY,
    is_available=lambda tx: bool(managing.sources_of(tx, connector.KIND)),
    cue=questions.SYNC_CUE,
)
def sync_garmin(tx: Tx) -> Result:
    """Fetch the latest from Garmin."""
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
