"""The digest's sections of to-dos."""

from datetime import datetime, timedelta

from sqlmodel import col, select

from lifeloom.core import clock
from lifeloom.core.accounts.users import day_of
from lifeloom.core.app import Tx
from lifeloom.core.language import marked
from lifeloom.services.feed.digest import LOOKS_AHEAD, Line, Section, short, with_rest
from lifeloom.services.todos import todos
from lifeloom.services.todos.models import Todo


def _due_between(tx: Tx, start: datetime | None, end: datetime) -> list[Line]:
    query = select(Todo).where(Todo.state == "accepted", col(Todo.done_at).is_(None))
    today, found = day_of(tx, clock.now())[0], []
    for todo in tx.exec(query.where(col(Todo.due_at) < end)):
        due_at = todo.due_at
        if todo.repeat and due_at and due_at < today:  # it is not overdue: it comes round
            due_at = todos.occurrence_after(tx, todo, today - timedelta(seconds=1))
        if due_at and due_at < end and (start is None or start <= due_at):
            text = f"{todos.when(tx, due_at)} {short(todo.title)}"
            found.append((due_at, Line(text, todo.event_id or "/inbox/todos")))
    lines = [line for _, line in sorted(found, key=lambda each: each[0])]
    return with_rest(tx, lines, len(lines), "/inbox/todos")


def _today(tx: Tx) -> list[Line]:
    return _due_between(tx, *day_of(tx, clock.now()))


def _overdue(tx: Tx) -> list[Line]:
    return _due_between(tx, None, day_of(tx, clock.now())[0])


def _coming(tx: Tx) -> list[Line]:
    midnight = day_of(tx, clock.now())[1]
    return _due_between(tx, midnight, midnight + LOOKS_AHEAD)


SECTIONS = [
    Section(marked("Today"), _today, place=20),
    Section(marked("Overdue"), _overdue, place=21),
    Section(marked("Coming up"), _coming, place=22),
]
