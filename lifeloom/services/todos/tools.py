"""Tools for to-dos, reminders and the feed."""

import re
from typing import Annotated, Any
from uuid import UUID

from pydantic import Field

from lifeloom.core.accounts.users import localise
from lifeloom.core.app import Tx
from lifeloom.core.citations import NUMBERS
from lifeloom.core.clock import Moment
from lifeloom.core.paging import Paging
from lifeloom.services.feed import notes
from lifeloom.services.gateway.tool import EVERY_DOOR, Result, ToolList, deleting
from lifeloom.services.llm.prompts import fence
from lifeloom.services.todos import todos
from lifeloom.services.todos.models import Todo

_TODOS_CUE = re.compile(
    r"\b(what|which|show|list|any)\b.{0,30}\b(to-?dos?|tasks|reminders|(have|need) to do)\b"
    r"|(什么|哪些|看看|查看|列出|我的).{0,6}(待办|任务|提醒)|待办.{0,6}(什么|哪些|列表|清单)",
    re.I,
)

TodoId = Annotated[UUID, Field(description="from list_todos")]
Time = Annotated[Moment, Field(description="ISO 8601, in the user's local time")]

TOOLS = ToolList()


@TOOLS.write("light", doors=EVERY_DOOR, undo=deleting(Todo, todos.delete_todo))
def create_todo(tx: Tx, new: todos.NewTodo) -> Result:
    """Add a to-do or a reminder. It reminds the user at `due_at`, and can repeat."""
    todo = todos.add_todo(tx, new)
    summary = localise(tx, "Added the to-do: $title", title=todos.described(tx, todo))
    reminder = (
        f"It reminds at {todos.when(tx, todo.remind_at)}."
        if todo.remind_at
        else "It has no reminder."
    )
    return Result(
        f"Added, with id {todo.id}. {reminder}", summary=summary, undo={"id": str(todo.id)}
    )


@TOOLS.read("standard", cue=_TODOS_CUE)
def list_todos(tx: Tx) -> Result:
    """List the open to-dos and reminders."""
    page = todos.list_todos(tx, Paging(limit=100), done=False)
    lines = "\n".join(
        f"{todos.described(tx, todo)}, {todo.repeat or 'once'}, id {todo.id}" for todo in page.items
    )
    more = "\nThere are older ones too." if page.next_cursor else ""
    return Result(f"Open to-dos:\n{fence(lines)}{more}" if lines else "There are no open to-dos.")


def _times(tx: Tx, todo_id: UUID) -> dict[str, Any]:
    return tx.need(Todo, todo_id, lock=True).model_dump(
        mode="json", include={"id", "due_at", "done_at", "remind_at"}
    )


def _restore_times(tx: Tx, undo: dict[str, Any]) -> None:
    todo = tx.need(Todo, UUID(undo["id"]), lock=True)
    before = Todo.model_validate(todo.model_dump() | undo)
    todo.due_at, todo.done_at = before.due_at, before.done_at
    todos.remind_at(tx, todo, before.remind_at)


@TOOLS.write(undo=_restore_times)
def complete_todo(tx: Tx, id: TodoId) -> Result:
    """Mark a to-do as done."""
    if (before := _times(tx, id))["done_at"]:
        return Result("It was done already.")
    todo = todos.set_done(tx, id, True)
    summary = localise(tx, "Marked as done: $title", title=todo.title)
    return Result("Marked as done.", summary=summary, undo=before)


@TOOLS.write(undo=_restore_times)
def snooze_todo(tx: Tx, id: TodoId, until: Time) -> Result:
    """Have a to-do remind again later."""
    before = _times(tx, id)
    todo = todos.snooze(tx, id, until)
    when = todos.when(tx, todo.remind_at or until)
    summary = localise(tx, "Snoozed until $when: $title", when=when, title=todo.title)
    return Result(f"Snoozed until {when}.", summary=summary, undo=before)


@TOOLS.read()
def list_notes(tx: Tx) -> Result:
    """Read the latest notes and digests that Lifeloom wrote."""
    latest = notes.list_notes(tx, Paging(limit=10)).items
    texts = (
        f"{todos.when(tx, note.updated_at)} {note.title}. {note.summary}\n"
        f"{NUMBERS.sub('', note.content)[:1500]}"
        for note in latest
    )
    return Result("\n".join(map(fence, texts)) or "The feed is empty.")
