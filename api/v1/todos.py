"""To-dos and reminders."""

from datetime import date, datetime, timedelta
from functools import partial
from uuid import UUID

from pydantic import BaseModel, Field

from api.routing import FullTx, ReaderTx, Router
from api.v1.common import Paged, View
from lifeloom.core import clock
from lifeloom.core.accounts.users import zone_of
from lifeloom.core.app import Tx
from lifeloom.core.clock import Moment
from lifeloom.core.paging import Page
from lifeloom.services.todos import lists, todos
from lifeloom.services.todos.models import Repeat, Todo

router = Router(prefix="/todos", tags=["to-dos"])


class TodoView(View):
    id: UUID
    title: str
    due_at: datetime | None = Field(description="for a day, its start in the user's zone")
    due_on: date | None = Field(description="the day, if it is due on one and not at a time")
    remind_at: datetime | None
    repeat: Repeat | None
    every: int
    done_at: datetime | None
    done: bool = Field(description="for a repeat: it was ticked, and `due_at` is its next time")
    event_id: UUID | None = Field(description="where its date was found")
    closed_by: UUID | None = Field(description="the event that showed it done")
    created_at: datetime


class TodoChanges(todos.TodoEdit):
    done: bool | None = None


class Snooze(BaseModel):
    until: Moment | None = None
    minutes: int = Field(default=60, ge=1, le=525_600, description="from now, without `until`")


def _view(tx: Tx, todo: Todo) -> TodoView:
    fields = todo.model_dump() | {"due_on": None, "done": todos.is_ticked(tx, todo)}
    if todo.due_local and todo.is_for_a_day:
        fields |= {"due_on": todo.due, "due_at": clock.aware(todo.due_local, zone_of(tx))}
    return TodoView.model_validate(fields)


@router.get("")
def list_todos(tx: ReaderTx, paging: Paged, done: bool | None = None) -> Page[TodoView]:
    return lists.newest(tx, paging, done).map(partial(_view, tx))


@router.post("", status_code=201)
def add_todo(tx: FullTx, body: todos.NewTodo) -> TodoView:
    return _view(tx, todos.add_todo(tx, body))


@router.patch("/{todo_id}")
def change_todo(tx: FullTx, todo_id: UUID, body: TodoChanges) -> TodoView:
    """Changes what is given. `done` moves a repeat on to its next time, once; false undoes that."""
    todo = todos.edit_todo(tx, todo_id, body)
    return _view(tx, todo if body.done is None else todos.set_done(tx, todo_id, body.done))


@router.post("/{todo_id}/snooze")
def snooze_todo(tx: FullTx, todo_id: UUID, body: Snooze) -> TodoView:
    until = body.until or clock.now() + timedelta(minutes=body.minutes)
    return _view(tx, todos.snooze(tx, todo_id, until))


@router.delete("/{todo_id}", status_code=204)
def delete_todo(tx: FullTx, todo_id: UUID) -> None:
    todos.delete_todo(tx, todo_id)
