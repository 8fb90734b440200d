"""Tools for to-dos."""

import re
from typing import Any
from uuid import UUID

from pydantic import Field
from sqlmodel import col, delete

from lifeloom.accounts.users import language_for, zone_of
from lifeloom.core.app import Tx
from lifeloom.core.clock import Moment
from lifeloom.core.language import translate
from lifeloom.core.paging import Paging
from lifeloom.governance.tool import EVERY_DOOR, Arguments, Level, Origin, Result, Tool
from lifeloom.insights import todos
from lifeloom.insights.todos import Todo
from lifeloom.llm.prompts import fence


class NewTodo(Arguments):
    title: str = Field(min_length=1, max_length=500)
    due_at: Moment | None = Field(default=None, description="ISO 8601, in the user's local time")


class OneTodo(Arguments):
    id: UUID = Field(description="from list_todos")


def _described(tx: Tx, todo: Todo) -> str:
    return todo.title + (
        f" ({todo.due_at.astimezone(zone_of(tx)):%Y-%m-%d %H:%M})" if todo.due_at else ""
    )


def _create(tx: Tx, arguments: NewTodo, origin: Origin) -> Result:
    todo = todos.add_todo(tx, arguments.title, arguments.due_at)
    summary = translate(language_for(tx), "Added the to-do: $title", title=_described(tx, todo))
    return Result(f"Added, with id {todo.id}.", summary=summary, undo={"id": str(todo.id)})


def _undo_create(tx: Tx, undo: dict[str, Any]) -> None:
    tx.exec(delete(Todo).where(col(Todo.id) == UUID(undo["id"])))


def _list(tx: Tx, arguments: Arguments, origin: Origin) -> Result:
    page = todos.list_todos(tx, Paging(limit=100), done=False)
    lines = "\n".join(f"{_described(tx, todo)}, id {todo.id}" for todo in page.items)
    more = "\nThere are older ones too." if page.next_cursor else ""
    return Result(f"Open to-dos:\n{fence(lines)}{more}" if lines else "There are no open to-dos.")


def _complete(tx: Tx, arguments: OneTodo, origin: Origin) -> Result:
    if tx.need(Todo, arguments.id).done_at:
        return Result("It was done already.")
    todo = todos.set_done(tx, arguments.id, True)
    summary = translate(language_for(tx), "Marked as done: $title", title=todo.title)
    return Result("Marked as done.", summary=summary, undo={"id": str(todo.id)})


def _undo_complete(tx: Tx, undo: dict[str, Any]) -> None:
    todos.set_done(tx, UUID(undo["id"]), False)


TOOLS: list[Tool[Any]] = [
    Tool(
        "create_todo",
        "Add a to-do.",
        NewTodo,
        _create,
        Level.WRITE,
        "light",
        EVERY_DOOR,
        undo=_undo_create,
    ),
    Tool(
        "list_todos",
        "List the open to-dos.",
        Arguments,
        _list,
        Level.READ,
        "standard",
        EVERY_DOOR,
        cue=re.compile(
            r"\b(what|which|show|list|any)\b.{0,30}\b(to-?dos?|tasks|(have|need) to do)\b"
            r"|(什么|哪些|看看|查看|列出|我的).{0,6}(待办|任务)|待办.{0,6}(什么|哪些|列表|清单)",
            re.I,
        ),
    ),
    Tool(
        "complete_todo",
        "Mark a to-do as done.",
        OneTodo,
        _complete,
        Level.WRITE,
        undo=_undo_complete,
    ),
]
