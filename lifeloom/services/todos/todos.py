"""To-dos, and when each next reminds."""

import calendar
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, time, timedelta, tzinfo
from itertools import count
from uuid import UUID

from pydantic import BaseModel, ConfigDict, Field
from sqlmodel import col, select

from lifeloom.core import clock, outbox
from lifeloom.core.accounts.users import zone_of
from lifeloom.core.app import Tx
from lifeloom.core.clock import Moment
from lifeloom.core.errors import ConflictError, InvalidError
from lifeloom.core.paging import Page, Paging, page_of
from lifeloom.core.rows import by_id
from lifeloom.services.todos.models import Repeat, Todo

REMIND_KIND = "remind"
TOPIC = "todos"
MORNING = time(9)  # when a to-do that is due on a day, not at a time, reminds
FOUND_LEAD = timedelta(hours=1)  # a date that was found reminds this much ahead
JUST_PAST = timedelta(minutes=5)  # "now" has passed by the time it is stored

_MOST_DAYS = {"daily": 1, "weekdays": 1, "weekly": 7, "monthly": 31, "yearly": 366}
_SATURDAY = 5


class NewTodo(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True, coerce_numbers_to_str=True)

    title: str = Field(min_length=1, max_length=500)
    due_at: Moment | None = Field(
        default=None, description="when to remind; ISO 8601, in the user's local time"
    )
    repeat: Repeat | None = None
    every: int = Field(default=1, ge=1, le=365, description="2 with weekly is every other week")


def add_todo(tx: Tx, new: NewTodo, event_id: UUID | None = None, *, is_sure: bool = True) -> Todo:
    if new.repeat and not new.due_at:
        raise InvalidError("A repeating reminder needs its first time. Give `due_at`.")
    due_at = new.due_at and clock.aware(new.due_at, zone_of(tx))
    todo = Todo(
        **new.model_dump(exclude={"due_at"}),
        user_id=tx.user_id,
        due_at=due_at,
        first_due_at=due_at,
        event_id=event_id,
        state="accepted" if is_sure else "proposed",
    )
    tx.add(todo)
    if todo.repeat:
        todo.due_at = occurrence_after(tx, todo, clock.now() - JUST_PAST)
    schedule(tx, todo)
    return todo


def set_done(tx: Tx, todo_id: UUID, done: bool) -> Todo:
    """A repeating one is never done: it moves on to its next time."""
    todo = tx.need(Todo, todo_id, lock=True)
    if done and todo.repeat and todo.due_at:
        todo.due_at = occurrence_after(tx, todo, max(todo.due_at, clock.now()))
    elif done:
        todo.done_at = todo.done_at or clock.now()
    else:
        todo.reopened |= todo.closed_by is not None
        todo.done_at = todo.closed_by = None
    schedule(tx, todo)
    return todo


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


def list_todos(tx: Tx, paging: Paging, done: bool | None = None) -> Page[Todo]:
    query = select(Todo).where(Todo.state == "accepted")
    if done is not None:
        query = query.where(col(Todo.done_at).is_not(None) if done else col(Todo.done_at).is_(None))
    return page_of(tx, query, paging)


def due_before(tx: Tx, moment: datetime, limit: int) -> Sequence[Todo]:
    """The open ones, the earliest first."""
    query = select(Todo).where(
        Todo.state == "accepted", col(Todo.done_at).is_(None), col(Todo.due_at) < moment
    )
    return tx.exec(query.order_by(col(Todo.due_at)).limit(limit)).all()


def found_in(tx: Tx, event_id: UUID, limit: int) -> Sequence[Todo]:
    query = select(Todo).where(Todo.event_id == event_id, Todo.state != "rejected")
    return tx.exec(query.order_by(col(Todo.id)).limit(limit)).all()


def by_ids(tx: Tx, ids: Iterable[UUID | None]) -> dict[UUID, Todo]:
    return by_id(tx, Todo, list(filter(None, ids)))


def occurrence_after(tx: Tx, todo: Todo, moment: datetime) -> datetime | None:
    if not (todo.repeat and todo.first_due_at):
        return None
    return next_after(todo.first_due_at, todo.repeat, todo.every, moment, zone_of(tx))


def reminding_time(tx: Tx, todo: Todo, due_at: datetime) -> datetime | None:
    """None if that due time is past."""
    local, now = due_at.astimezone(zone_of(tx)), clock.now()
    if local.time() == time():
        moment, over = datetime.combine(local, MORNING, local.tzinfo), local + timedelta(days=1)
    else:
        moment, over = due_at - (FOUND_LEAD if todo.event_id else timedelta()), due_at + JUST_PAST
    return max(moment, now) if now < over else None


def schedule(tx: Tx, todo: Todo) -> None:
    is_open = todo.state == "accepted" and not todo.done_at
    remind_at(tx, todo, reminding_time(tx, todo, todo.due_at) if todo.due_at and is_open else None)


def remind_at(tx: Tx, todo: Todo, moment: datetime | None) -> None:
    """With no moment, a workflow that waits for an earlier one finds nothing to do, and ends."""
    if moment or todo.remind_at:
        outbox.enqueue(tx, REMIND_KIND, [todo.id], moment)
    todo.remind_at = moment
    tx.announce(TOPIC)


def when(tx: Tx, moment: datetime) -> str:
    return f"{moment.astimezone(zone_of(tx)):%Y-%m-%d %H:%M}".removesuffix(" 00:00")


def described(tx: Tx, todo: Todo) -> str:
    return f"{todo.title} ({when(tx, todo.due_at)})" if todo.due_at else todo.title


def next_after(
    first: datetime, repeat: Repeat, every: int, after: datetime, zone: tzinfo
) -> datetime:
    """The first occurrence later than `after`. The 31st falls on a shorter month's last day.

    It keeps its time on the local clock.
    """
    start = first.astimezone(zone)
    step = 1 if repeat == "weekdays" else every
    passed = max((after - first).days // (_MOST_DAYS[repeat] * step) - 1, 0)
    occurrences = (_shifted(start, repeat, number * step) for number in count(passed))
    return next(
        each.astimezone(UTC)
        for each in occurrences
        if each.astimezone(UTC) > after and (repeat != "weekdays" or each.weekday() < _SATURDAY)
    )


def _shifted(start: datetime, repeat: Repeat, steps: int) -> datetime:
    if repeat in ("monthly", "yearly"):
        years, month = divmod(start.month - 1 + steps * (12 if repeat == "yearly" else 1), 12)
        year = start.year + years
        day = min(start.day, calendar.monthrange(year, month + 1)[1])
        return start.replace(year=year, month=month + 1, day=day)
    return start + timedelta(days=steps * _MOST_DAYS[repeat])
