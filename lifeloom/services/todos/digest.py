"""The digest's sections of to-dos."""

from datetime import date, timedelta
from functools import partial

from lifeloom.core.accounts.users import today
from lifeloom.core.app import Tx
from lifeloom.core.language import marked
from lifeloom.services.feed.digest import LOOKS_AHEAD, Line, Section, short, with_rest
from lifeloom.services.todos import lists, todos


def _due_between(first: int | None, last: int, tx: Tx) -> list[Line]:
    """Both are days from today. A repeat is never overdue: it comes round."""
    day, found = today(tx), []
    for todo in lists.by_urgency(tx, last=day + timedelta(last)):
        due = lists.due_from(tx, todo, day if todo.repeat else date.min)
        if due and (ahead := (due.date() - day).days) <= last and (first is None or first <= ahead):
            text = f"{todos.when(tx, due.date() if todo.is_for_a_day else due)} {short(todo.title)}"
            found.append(((abs(ahead), due), Line(text, todo.event_id or "/inbox/todos", todo.id)))
    lines = [line for _, line in sorted(found, key=lambda each: each[0])]
    return with_rest(tx, lines, len(lines), "/inbox/todos")


SECTIONS = [
    Section(marked("Today"), partial(_due_between, 0, 0), place=20),
    Section(marked("Overdue"), partial(_due_between, None, -1), place=21),
    Section(marked("Coming up"), partial(_due_between, 1, LOOKS_AHEAD.days), place=22),
]
