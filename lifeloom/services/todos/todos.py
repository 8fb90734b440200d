"""Adds, changes and ticks to-dos, and sets when each next reminds."""

from datetime import UTC, date, datetime, time, timedelta
from typing import Literal
from uuid import UUID
from zoneinfo import ZoneInfo

from pydantic import BaseModel, ConfigDict, Field
from sqlmodel import col, select

from lifeloom.core import clock, outbox
from lifeloom.core.accounts.users import today, wall_time, zone_of
from lifeloom.core.app import Tx
from lifeloom.core.clock import Moment
from lifeloom.core.errors import ConflictError, InvalidError
from lifeloom.services.todos.models import Repeat, Todo
from lifeloom.services.todos.repeats import next_after

REMIND_KIND = "remind"
TOPIC = "todos"
MORNING = time(9)  # when a to-do that is due on a day, not at a time, reminds
FOUND_LEAD = timedelta(hours=1)  # a date that was found reminds this much ahead
JUST_PAST = timedelta(minutes=5)  # "now" has passed by the time it is stored
INSTANT = timedelta(microseconds=1)


class NewTodo(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True, coerce_numbers_to_str=True)

    title: str = Field(min_length=1, max_length=500)
    due_at: Moment | None = Field(default=None, description="local ISO 8601")
    repeat: Repeat | None = None
    every: int = Field(default=1, ge=1, le=365)  # 2 with weekly is every other week


class TodoEdit(BaseModel):
    model_config = NewTodo.model_config

    title: str | None = Field(default=None, min_length=1, max_length=500)
    due_at: Moment | Literal["never"] | None = Field(
        default=None, description="ISO 8601, in the user's local time"
    )
    repeat: Literal[Repeat, "never"] | None = None
    every: int | None = Field(default=None, ge=1, le=365)


def add_todo(tx: Tx, new: NewTodo, event_id: UUID | None = None, *, is_sure: bool = True) -> Todo:
    todo = Todo(
        **new.model_dump(exclude={"due_at"}),
        user_id=tx.user_id,
        event_id=event_id,
        state="accepted" if is_sure else "proposed",
    )
    _start(tx, todo, new.due_at)
    tx.add(todo)
    return todo


def edit_todo(tx: Tx, todo_id: UUID, edit: TodoEdit) -> Todo:
    """Only what is given changes. A repeat counts from a new due time."""
    todo, zone = tx.need(Todo, todo_id, lock=True), zone_of(tx)
    before = todo.repeat, todo.every, todo.due_at
    todo.title, todo.every = edit.title or todo.title, edit.every or todo.every
    if edit.repeat == "never" or (edit.due_at == "never" and not edit.repeat):
        todo.repeat = None
    else:
        todo.repeat = edit.repeat or todo.repeat
    due = None if edit.due_at == "never" else edit.due_at or todo.due_local or todo.due_at
    if before != (todo.repeat, todo.every, due and clock.aware(due, zone)):
        _start(tx, todo, due)
    tx.announce(TOPIC)
    return todo


def _start(tx: Tx, todo: Todo, due: datetime | None) -> None:
    """A day, a repeat and a time without an offset follow the user's clock. Midnight is a day."""
    if todo.repeat and not due:
        raise InvalidError("A repeating reminder needs its first time. Give `due_at`.")
    local = due and wall_time(tx, due)
    if due and local and due.tzinfo and not todo.repeat and local.time() != time():
        todo.due_at, local = clock.aware(due, UTC), None
    else:
        todo.due_at = None
    todo.first_due_local = todo.due_local = local
    todo.ticked_at = todo.ticked_local = None
    if todo.repeat:
        local = occurrence_after(todo, _over_until(tx, todo))
    set_due(tx, todo, local)
    schedule(tx, todo, even_if_past=True)


def set_due(tx: Tx, todo: Todo, local: datetime | None) -> None:
    if local:
        todo.due_local, todo.due_at = local, _instant(tx, local)


def set_done(tx: Tx, todo_id: UUID, done: bool) -> Todo:
    """A repeating one is never done: a tick moves it on, and the opposite moves it back."""
    todo = tx.need(Todo, todo_id, lock=True)
    if done == is_ticked(tx, todo) and (done or not todo.ticked_local):
        return todo
    if done and todo.repeat and todo.due_local:
        catch_up(tx, todo)
        todo.ticked_at, todo.ticked_local = clock.now(), todo.due_local
        set_due(tx, todo, occurrence_after(todo, todo.due_local))
    elif done:
        todo.done_at = clock.now()
    else:
        set_due(tx, todo, todo.ticked_local)
        todo.reopened |= todo.closed_by is not None
        todo.done_at = todo.closed_by = todo.ticked_at = todo.ticked_local = None
    schedule(tx, todo)
    return todo


def is_ticked(tx: Tx, todo: Todo) -> bool:
    """A repeat's tick holds for half the days until its next time, which can then be done early."""
    if not (todo.ticked_at and todo.ticked_local and todo.due_local and todo.due_at):
        return todo.done_at is not None
    since = max(wall_time(tx, todo.ticked_at), todo.ticked_local).date()
    days = max(((todo.due_local.date() - since).days + 1) // 2, 1)
    return today(tx) < since + timedelta(days) and clock.now() < todo.due_at


def snooze(tx: Tx, todo_id: UUID, until: datetime) -> Todo:
    todo, until = tx.need(Todo, todo_id, lock=True), clock.aware(until, zone_of(tx))
    if todo.done_at:
        raise ConflictError("That to-do is done. Open it again first.")
    if until <= clock.now():
        raise InvalidError("That time has passed. Snooze it until a later one.")
    remind_at(tx, todo, until)
    return todo


def delete_todo(tx: Tx, todo_id: UUID) -> None:
    """A date that was found is kept as rejected, so that it is not found again."""
    todo = tx.need(Todo, todo_id, lock=True)
    remind_at(tx, todo, None)
    if todo.event_id:
        todo.state = "rejected"
    else:
        tx.delete(todo)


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
    local, over = todo.due_local, _over_until(tx, todo)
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


def _over_until(tx: Tx, todo: Todo) -> datetime:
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


def when(tx: Tx, moment: date) -> str:
    return (
        f"{wall_time(tx, moment):%Y-%m-%d %H:%M}" if isinstance(moment, datetime) else str(moment)
    )


def described(tx: Tx, todo: Todo) -> str:
    return f"{todo.title} ({when(tx, todo.due)})" if todo.due else todo.title
