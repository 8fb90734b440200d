"""When a to-do is next due, and when it next reminds."""

from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

from sqlmodel import col, select

from lifeloom.core import clock, outbox
from lifeloom.core.accounts.users import today, wall_time, zone_of
from lifeloom.core.app import Tx
from lifeloom.services.todos.models import Todo
from lifeloom.services.todos.repeats import next_after

REMIND_KIND = "remind"
TOPIC = "todos"
MORNING = time(9)  # when a to-do that is due on a day, not at a time, reminds
FOUND_LEAD = timedelta(hours=1)  # a date that was found reminds this much ahead
JUST_PAST = timedelta(minutes=5)  # "now" has passed by the time it is stored
INSTANT = timedelta(microseconds=1)


def set_due(tx: Tx, todo: Todo, local: datetime | None) -> None:
    if local:
        todo.due_local, todo.due_at = local, _instant(tx, local)


def occurrence_after(todo: Todo, local: datetime) -> datetime | None:
    if not (todo.repeat and todo.first_due_local):
        return None
    return next_after(todo.first_due_local, todo.repeat, todo.every, local)


def catch_up(tx: Tx, todo: Todo) -> None:
    """A repeat is due at its latest occurrence, so the ones missed collapse into that."""
    now = wall_time(tx, clock.now())
    while todo.due_local and (then := occurrence_after(todo, todo.due_local)) and then <= now:
        set_due(tx, todo, then)


def schedule(tx: Tx, todo: Todo, *, even_if_past: bool = False) -> None:
    """For its due time or, once that is over, for a repeat's next."""
    if todo.state != "accepted" or todo.done_at or not todo.due_at:
        remind_at(tx, todo, None)
        return
    local, over = todo.due_local, over_until(tx, todo)
    if wall_time(tx, local or todo.due_at) > over:
        remind_at(tx, todo, max(_reminding_time(tx, todo, local), clock.now()), local)
    elif even_if_past:
        remind_at(tx, todo, _reminding_time(tx, todo, local), local)  # and so it is marked late
    else:
        remind_for(tx, todo, occurrence_after(todo, over))


def remind_next(tx: Tx, todo: Todo) -> None:
    """After a reminder. If that ended a snooze before the due time, the due time still reminds."""
    since, todo.remind_at = max(clock.now(), todo.remind_at or clock.now()), None
    local = todo.due_local
    if todo.due_at and (moment := _reminding_time(tx, todo, local)) > since:
        remind_at(tx, todo, moment, local)
    else:
        remind_for(tx, todo, local and occurrence_after(todo, local))


def remind_for(tx: Tx, todo: Todo, local: datetime | None) -> None:
    remind_at(tx, todo, local and _reminding_time(tx, todo, local), local)


def remind_at(tx: Tx, todo: Todo, moment: datetime | None, local: datetime | None = None) -> None:
    """With no moment, a workflow that waits for an earlier one finds nothing to do, and ends."""
    if moment or todo.remind_at:
        outbox.enqueue(tx, REMIND_KIND, [todo.id], moment)
    todo.remind_at, todo.reminds_for = moment, local
    tx.announce(TOPIC)


def place_in_zone(tx: Tx, todo: Todo) -> None:
    """Derive its instants from its local times. A reminder that this puts in the past is late."""
    set_due(tx, todo, todo.due_local)
    if todo.reminds_for:
        remind_for(tx, todo, todo.reminds_for)


def follow_zone(tx: Tx, old: ZoneInfo) -> None:
    for todo in tx.exec(select(Todo).where(col(Todo.due_local).is_not(None)).with_for_update()):
        place_in_zone(tx, todo)


def over_until(tx: Tx, todo: Todo) -> datetime:
    """Its due times up to this local time have passed."""
    if todo.is_for_a_day:
        return datetime.combine(today(tx), time()) - INSTANT
    return wall_time(tx, clock.now() - JUST_PAST)


def _reminding_time(tx: Tx, todo: Todo, local: datetime | None) -> datetime:
    if local and todo.is_for_a_day:
        return _instant(tx, datetime.combine(local, MORNING))
    due_at = _instant(tx, local) if local else todo.due_at
    assert due_at
    return due_at - (FOUND_LEAD if todo.event_id else timedelta())


def _instant(tx: Tx, local: datetime) -> datetime:
    return clock.aware(local, zone_of(tx)).astimezone(UTC)
