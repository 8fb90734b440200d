"""To-dos."""

from datetime import datetime
from uuid import UUID

from sqlmodel import Field, col, select

from lifeloom.accounts.users import zone_of
from lifeloom.core import clock
from lifeloom.core.app import Tx
from lifeloom.core.columns import Row, SealedText
from lifeloom.core.paging import Page, Paging, page_of


class Todo(Row, table=True):
    __tablename__ = "todos"

    title: str = Field(sa_type=SealedText)
    due_at: datetime | None = None
    done_at: datetime | None = None


def add_todo(tx: Tx, title: str, due_at: datetime | None) -> Todo:
    todo = Todo(user_id=tx.user_id, title=title, due_at=due_at and clock.aware(due_at, zone_of(tx)))
    tx.add(todo)
    return todo


def set_done(tx: Tx, todo_id: UUID, done: bool) -> Todo:
    todo = tx.need(Todo, todo_id, lock=True)
    todo.done_at = (todo.done_at or clock.now()) if done else None
    return todo


def list_todos(tx: Tx, paging: Paging, done: bool | None = None) -> Page[Todo]:
    query = select(Todo)
    if done is not None:
        query = query.where(col(Todo.done_at).is_not(None) if done else col(Todo.done_at).is_(None))
    return page_of(tx, query, paging)
