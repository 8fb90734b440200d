"""The digest's sections of to-dos."""

from datetime import timedelta
from functools import partial

from sqlmodel import col, select

from lifeloom.core import clock
from lifeloom.core.accounts.users import day_of
from lifeloom.core.app import Tx
from lifeloom.core.language import marked
from lifeloom.services.feed.digest import LOOKS_AHEAD, Line, Section, short, with_rest
from lifeloom.services.todos import todos
from lifeloom.services.todos.models import Todo

_DAY = timedelta(days=1)


def _due_between(first: timedelta | None, last: timedelta, tx: Tx) -> list[Line]:
    """Both count from the start of today."""
    query = select(Todo).where(Todo.state == "accepted", col(Todo.done_at).is_(None))
    today, found = day_of(tx, clock.now())[0], []
    start, end = None if first is None else today + first, today + last
    for todo in tx.exec(query.where(col(Todo.due_at) < end)):
        due_at = todo.due_at
        if todo.repeat and due_at and due_at < today:  # it is not overdue: it comes round
            due_at = todos.occurrence_after(tx, todo, today - timedelta(seconds=1))
        if due_at and due_at < end and (start is None or start <= due_at):
            text = f"{todos.when(tx, due_at)} {short(todo.title)}"
            found.append((due_at, Line(text, todo.event_id or "/inbox/todos")))
    lines = [line for _, line in sorted(found, key=lambda each: each[0])]
    return with_rest(tx, lines, len(lines), "/inbox/todos")


SECTIONS = [
    Section(marked("Today"), partial(_due_between, timedelta(0), _DAY), place=20),
    Section(marked("Overdue"), partial(_due_between, None, timedelta(0)), place=21),
    Section(marked("Coming up"), partial(_due_between, _DAY, _DAY + LOOKS_AHEAD), place=22),
]
