"""Turns dates found in events into reminders, or into questions when unsure."""

import contextlib
import re
from datetime import timedelta
from uuid import UUID

from pydantic import ValidationError
from sqlmodel import col, select

from lifeloom.core import clock, outbox
from lifeloom.core.accounts.users import day_of, zone_of
from lifeloom.core.app import Tx
from lifeloom.core.jobs import Job
from lifeloom.core.language import marked
from lifeloom.services.events.models import Event
from lifeloom.services.memory.wording import find_quote
from lifeloom.services.pictures.findings import DATES_SEEN, Dated
from lifeloom.services.pictures.models import Screenshot
from lifeloom.services.review import queue
from lifeloom.services.search.terms import overlap
from lifeloom.services.todos import timing, todos
from lifeloom.services.todos.models import Todo

REVIEW = "reminder"
OLD = timedelta(days=30)  # an event this old is an import, and raises nothing
SURE = 0.7
MAX_AN_EVENT = 10


def propose(tx: Tx, event: Event, found: Dated) -> None:
    if event.kind == "appointment" or event.occurred_at < clock.now() - OLD:
        return
    with contextlib.suppress(ValidationError):  # not a date
        new = todos.NewTodo.model_validate({"title": found.what[:500], "due_at": found.when})
        due_at = clock.aware(new.due_at or clock.now(), zone_of(tx))
        start, end = day_of(tx, due_at)
        tx.serialise("found dates")
        that_day = tx.exec(
            select(Todo).where(col(Todo.due_at) >= start, col(Todo.due_at) < end)
        ).all()
        is_known = any(
            overlap(each.title, new.title) >= 0.5
            or (each.event_id, each.due_at) == (event.id, due_at)
            or (event.own_words and each.due_at == due_at)
            for each in that_day
        )
        if not is_known and (end if due_at == start else due_at) > clock.now():
            is_sure = found.confidence >= SURE and find_quote(event.text, found.quote) is not None
            todo = todos.add_todo(tx, new, event.id, is_sure=is_sure)
            if not is_sure:
                queue.ask(tx, REVIEW, todo.id)


def _from_screenshot(tx: Tx, event_ids: set[UUID]) -> None:
    for event_id in sorted(event_ids):
        event = tx.need(Event, event_id)
        screenshot = tx.get(Screenshot, event.upload_id)
        for found in (screenshot.analysis or {})["dates"][:MAX_AN_EVENT] if screenshot else []:
            propose(tx, event, Dated.model_validate(found))


def _describe(tx: Tx, todo_id: UUID) -> queue.Doubt:
    todo = tx.need(Todo, todo_id)
    return queue.Doubt(todos.described(tx, todo), [todo.event_id] if todo.event_id else [])


def _confirm(tx: Tx, todo_id: UUID) -> None:
    todo = tx.need(Todo, todo_id, lock=True)
    todo.state = "accepted"
    timing.schedule(tx, todo, even_if_past=True)


def _edit(tx: Tx, todo_id: UUID, content: str) -> None:
    """The text has the form that was shown: a title, then a time in brackets."""
    parts = re.fullmatch(r"(?s)(.+?)\s*[(（](\d{4}-[^)）]*)[)）]\s*", content)
    given = {"title": parts[1], "due_at": parts[2]} if parts else {"title": content}
    todos.edit_todo(tx, todo_id, todos.TodoEdit.model_validate(given))
    _confirm(tx, todo_id)


FIND_DATES = Job("find_dates", outbox.claiming(_from_screenshot), batch=20, follows=(DATES_SEEN,))
REVIEW_KIND = queue.ReviewKind(
    REVIEW, marked("Shall I remind you of this?"), _describe, _confirm, _edit, todos.delete_todo
)
