"""Lists of to-dos."""

from collections.abc import Iterable, Sequence
from datetime import date, datetime, time
from uuid import UUID

from sqlmodel import col, select
from sqlmodel.sql.expression import SelectOfScalar

from lifeloom.core.accounts.users import today, wall_time
from lifeloom.core.app import Tx
from lifeloom.core.paging import Page, Paging, page_of
from lifeloom.core.rows import by_id
from lifeloom.services.search.terms import has_words
from lifeloom.services.todos import timing
from lifeloom.services.todos.models import Todo


def _accepted(done: bool | None) -> SelectOfScalar[Todo]:
    query = select(Todo).where(Todo.state == "accepted")
    return query if done is None else query.where(col(Todo.done_at).is_not(None) == done)


def newest(tx: Tx, paging: Paging, done: bool | None = None) -> Page[Todo]:
    return page_of(tx, _accepted(done), paging)


def by_urgency(
    tx: Tx,
    done: bool | None = False,
    words: str = "",
    first: date | None = None,
    last: date | None = None,
) -> list[Todo]:
    """Open before done. The nearest to today lead, and those without a date follow, oldest first.

    So neither new to-dos nor long overdue ones hide what is due now.
    """
    day = today(tx)

    def rank(todo: Todo) -> tuple[bool, float, datetime, UUID]:
        if todo.done_at:
            return True, -todo.done_at.timestamp(), todo.done_at, todo.id
        if not todo.due_at:
            return False, float("inf"), todo.created_at, todo.id
        due = wall_time(tx, todo.due_at)
        if todo.ticked_at and todo.ticked_local and wall_time(tx, todo.ticked_at).date() == day:
            due = todo.ticked_local  # it stays in its place, so no other slides under the pointer
        return False, abs((due.date() - day).days), due, todo.id

    def is_in_period(todo: Todo) -> bool:
        due = due_from(tx, todo, first or date.min)
        return due is not None and due.date() <= (last or date.max)

    found = (todo for todo in tx.exec(_accepted(done)) if has_words(todo.title, words))
    return sorted(filter(is_in_period, found) if first or last else found, key=rank)


def due_from(tx: Tx, todo: Todo, day: date) -> datetime | None:
    """The first local time, on that day or later, at which it is due."""
    if not todo.due_at:
        return None
    if (due := wall_time(tx, todo.due_local or todo.due_at)).date() >= day:
        return due
    return timing.occurrence_after(todo, datetime.combine(day, time()) - timing.INSTANT)


def found_in(tx: Tx, event_id: UUID, limit: int) -> Sequence[Todo]:
    query = select(Todo).where(Todo.event_id == event_id, Todo.state != "rejected")
    return tx.exec(query.order_by(col(Todo.id)).limit(limit)).all()


def by_ids(tx: Tx, ids: Iterable[UUID | None]) -> dict[UUID, Todo]:
    return by_id(tx, Todo, list(filter(None, ids)))
