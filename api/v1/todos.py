"""To-dos."""

from datetime import datetime
from uuid import UUID

from fastapi import APIRouter
from pydantic import BaseModel

from api.access import Full, Reader
from api.v1.common import Paged, View
from lifeloom.core.paging import Page
from lifeloom.insights import todos
from lifeloom.tools.todos import NewTodo

router = APIRouter(prefix="/todos", tags=["to-dos"])


class TodoView(View):
    id: UUID
    title: str
    due_at: datetime | None
    done_at: datetime | None
    created_at: datetime


class TodoChanges(BaseModel):
    done: bool


@router.get("")
def list_todos(caller: Reader, paging: Paged, done: bool | None = None) -> Page[TodoView]:
    with caller.transaction() as tx:
        return todos.list_todos(tx, paging, done).map(TodoView.model_validate)


@router.post("", status_code=201)
def add_todo(caller: Full, body: NewTodo) -> TodoView:
    with caller.transaction() as tx:
        return TodoView.model_validate(todos.add_todo(tx, body.title, body.due_at))


@router.patch("/{todo_id}")
def change_todo(caller: Full, todo_id: UUID, body: TodoChanges) -> TodoView:
    with caller.transaction() as tx:
        return TodoView.model_validate(todos.set_done(tx, todo_id, body.done))


@router.delete("/{todo_id}", status_code=204)
def delete_todo(caller: Full, todo_id: UUID) -> None:
    with caller.transaction() as tx:
        tx.delete(tx.need(todos.Todo, todo_id))
