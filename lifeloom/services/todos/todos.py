"""Adds, changes, ticks and snoozes to-dos."""

from datetime import UTC, date, datetime, time, timedelta
from typing import Literal
from uuid import UUID

from pydantic import BaseModel, ConfigDict, Field

from lifeloom.core import clock
from lifeloom.core.accounts.users import today, wall_time, zone_of
from lifeloom.core.app import Tx
from lifeloom.core.clock import Moment
from lifeloom.core.errors import ConflictError, InvalidError
from lifeloom.services.todos import timing
from lifeloom.services.todos.models import Repeat, Todo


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
    tx.announce(timing.TOPIC)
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
        local = timing.occurrence_after(todo, timing.over_until(tx, todo))
    timing.set_due(tx, todo, local)
    timing.schedule(tx, todo, even_if_past=True)


def set_done(tx: Tx, todo_id: UUID, done: bool) -> Todo:
    """A repeating one is never done: a tick moves it on, and the opposite moves it back."""
    todo = tx.need(Todo, todo_id, lock=True)
    if done == is_ticked(tx, todo) and (done or not todo.ticked_local):
        return todo
    if done and todo.repeat and todo.due_local:
        timing.catch_up(tx, todo)
        todo.ticked_at, todo.ticked_local = clock.now(), todo.due_local
        timing.set_due(tx, todo, timing.occurrence_after(todo, todo.due_local))
    elif done:
        todo.done_at = clock.now()
    else:
        timing.set_due(tx, todo, todo.ticked_local)
        todo.reopened |= todo.closed_by is not None
        todo.done_at = todo.closed_by = todo.ticked_at = todo.ticked_local = None
    timing.schedule(tx, todo)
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
    timing.remind_at(tx, todo, until)
    return todo


def delete_todo(tx: Tx, todo_id: UUID) -> None:
    """A date that was found is kept as rejected, so that it is not found again."""
    todo = tx.need(Todo, todo_id, lock=True)
    timing.remind_at(tx, todo, None)
    if todo.event_id:
        todo.state = "rejected"
    else:
        tx.delete(todo)


def when(tx: Tx, moment: date) -> str:
    return (
        f"{wall_time(tx, moment):%Y-%m-%d %H:%M}" if isinstance(moment, datetime) else str(moment)
    )


def described(tx: Tx, todo: Todo) -> str:
    return f"{todo.title} ({when(tx, todo.due)})" if todo.due else todo.title
