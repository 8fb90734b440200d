"""To-dos and reminders."""

from datetime import datetime, timedelta
from uuid import UUID

from pydantic import BaseModel, Field

from api.routing import FullTx, ReaderTx, Router
from api.v1.common import Paged, View
from lifeloom.core import clock
from lifeloom.core.clock import Moment
from lifeloom.core.paging import Page
from lifeloom.services.todos import todos
from lifeloom.services.todos.models import Repeat

router = Router(prefix="/todos", tags=["to-dos"])


class TodoView(View):
    id: UUID
    title: str
    due_at: datetime | None
    remind_at: datetime | None
    repeat: Repeat | None
    every: int
    done_at: datetime | None
    event_id: UUID | None = Field(description="where its date was found")
    closed_by: UUID | None = Field(description="the event that showed it done")
    created_at: datetime


class TodoChanges(BaseModel):
    done: bool


class Snooze(BaseModel):
    until: Moment | None = None
    minutes: int = Field(default=60, ge=1, le=525_600, description="from now, without `until`")


@router.get("")
def list_todos(tx: ReaderTx, paging: Paged, done: bool | None = None) -> Page[TodoView]:
    return todos.list_todos(tx, paging, done).map(TodoView.model_validate)


@router.post("", status_code=201)
def add_todo(tx: FullTx, body: todos.NewTodo) -> TodoView:
    return TodoView.model_validate(todos.add_todo(tx, body))


@router.patch("/{todo_id}")
def change_todo(tx: FullTx, todo_id: UUID, body: TodoChanges) -> TodoView:
    """A repeating one that is done moves on to its next time. Delete it to end it."""
    return TodoView.model_validate(todos.set_done(tx, todo_id, body.done))


@router.post("/{todo_id}/snooze")
def snooze_todo(tx: FullTx, todo_id: UUID, body: Snooze) -> TodoView:
    until = body.until or clock.now() + timedelta(minutes=body.minutes)
    return TodoView.model_validate(todos.snooze(tx, todo_id, until))


@router.delete("/{todo_id}", status_code=204)
def delete_todo(tx: FullTx, todo_id: UUID) -> None:
    todos.delete_todo(tx, todo_id)
