"""Tools for to-dos, reminders and the feed."""

import re
from typing import Annotated, Any, Literal
from uuid import UUID

from pydantic import Field

from lifeloom.core import clock
from lifeloom.core.accounts.users import localise, wall_time
from lifeloom.core.app import Tx
from lifeloom.core.citations import NUMBERS
from lifeloom.core.clock import Moment
from lifeloom.core.paging import Paging, slice_of
from lifeloom.services.feed import notes
from lifeloom.services.feed.models import Category
from lifeloom.services.gateway.tool import EVERY_DOOR, Result, ToolList, deleting, go_on
from lifeloom.services.llm.prompts import fence
from lifeloom.services.search.snippets import snippet
from lifeloom.services.todos import lists, timing, todos
from lifeloom.services.todos.models import Todo

_TODOS_CUE = re.compile(
    r"\b(what|which|show|list|any)\b.{0,30}\b(to-?dos?|tasks|reminders|(have|need) to do)\b"
    r"|(什么|哪些|看看|查看|列出|我的).{0,6}(待办|任务|提醒)|待办.{0,6}(什么|哪些|列表|清单)",
    re.I,
)

TodoId = Annotated[UUID, Field(description="from list_todos")]
Time = Annotated[Moment, Field(description="ISO 8601, in the user's local time")]
DueDay = Annotated[Moment | None, Field(description="due day")]

SHOWN = 50
NOTES_SHOWN, NOTE_CHARACTERS = 10, 1500
_DONE = {"open": False, "done": True, "all": None}
_TIMES = {"due_local", "due_at", "done_at", "remind_at", "reminds_for", "ticked_local", "ticked_at"}
_SERIES = {"repeat", "every", "first_due_local"}

TOOLS = ToolList(
    r"to-?do|\btasks?\b|reminder|snooze|\b(?:done|finished)\b|待办|任务|提醒(?!我)|做完"
)


@TOOLS.write("light", doors=EVERY_DOOR, undo=deleting(Todo, todos.delete_todo))
def create_todo(tx: Tx, new: todos.NewTodo) -> Result:
    """Add a to-do, or a reminder at `due_at`."""
    todo = todos.add_todo(tx, new)
    summary = localise(tx, "Added the to-do: $title", title=todos.described(tx, todo))
    text = f"Added, with id {todo.id}. {_reminder(tx, todo)}"
    return Result(text, summary=summary, undo={"id": str(todo.id)})


def _reminder(tx: Tx, todo: Todo) -> str:
    if not todo.remind_at:
        return "It has no reminder."
    if todo.remind_at < clock.now() - timing.JUST_PAST:
        return "That time has passed, so it reminds now."
    return f"It reminds at {todos.when(tx, todo.remind_at)}."


@TOOLS.read("standard", cue=_TODOS_CUE)
def list_todos(
    tx: Tx,
    query: str | None = None,
    start: DueDay = None,
    end: DueDay = None,
    state: Literal["open", "done", "all"] = "open",
    cursor: str | None = None,
) -> Result:
    """List and count to-dos and reminders, the most urgent first."""
    first, last = (wall_time(tx, day).date() if day else None for day in (start, end))
    found = lists.by_urgency(tx, _DONE[state], query or "", first, last)
    page = slice_of(found, Paging(cursor, SHOWN))
    lines = [f"{len(found)} to-dos match ({state})."]
    if page.items:
        lines.append(fence("\n".join(_line(tx, todo) for todo in page.items)))
    return Result("\n".join(lines) + go_on(page))


def _line(tx: Tx, todo: Todo) -> str:
    facts = [todos.described(tx, todo), todo.repeat or "once"]
    facts += [f"every {todo.every}"] * bool(todo.repeat and todo.every > 1)
    if done_at := todo.done_at or todo.ticked_at:
        facts.append(f"{'last ' * bool(todo.repeat)}done {todos.when(tx, done_at)}")
    return ", ".join([*facts, f"id {todo.id}"])


def _saved(tx: Tx, todo_id: UUID, names: set[str] = _TIMES) -> dict[str, Any]:
    return tx.need(Todo, todo_id, lock=True).model_dump(mode="json", include={"id", *names})


def _restore(tx: Tx, undo: dict[str, Any]) -> None:
    todo = tx.need(Todo, UUID(undo["id"]), lock=True)
    before = Todo.model_validate(todo.model_dump() | undo)
    if before.due_local and before.due_at and undo.keys() & _TIMES and "due_local" not in undo:
        before.due_local = wall_time(tx, before.due_at)  # recorded before local times were stored
    timing.remind_at(tx, todo, before.remind_at)
    todo.sqlmodel_update(before.model_dump())
    timing.place_in_zone(tx, todo)


class _Edit(todos.TodoEdit):
    id: TodoId


@TOOLS.write(undo=_restore)
def update_todo(tx: Tx, edit: _Edit) -> Result:
    """Move or edit a to-do, with its repeats. Give only what changes."""
    before = _saved(tx, edit.id, {"title", *_TIMES, *_SERIES})
    todo = todos.edit_todo(tx, edit.id, edit)
    after = _saved(tx, edit.id, set(before))
    if after == before:
        return Result("Nothing changed: it is like that already.")
    if after["title"] == before["title"]:
        del before["title"]
    elif before | {"title": todo.title} == after:
        before = {name: before[name] for name in ("id", "title")}
    summary = localise(tx, "Changed the to-do: $title", title=todos.described(tx, todo))
    return Result(f"Changed. {_reminder(tx, todo)}", summary=summary, undo=before)


@TOOLS.write(undo=_restore)
def complete_todo(tx: Tx, id: TodoId) -> Result:
    """Mark a to-do as done."""
    before = _saved(tx, id)
    todo = todos.set_done(tx, id, True)
    if _saved(tx, id) == before:
        return Result("It was done already.")
    summary = localise(tx, "Marked as done: $title", title=todo.title)
    return Result("Marked as done.", summary=summary, undo=before)


@TOOLS.write(undo=_restore)
def snooze_todo(tx: Tx, id: TodoId, until: Time) -> Result:
    """Have a to-do remind again later, this once."""
    before = _saved(tx, id)
    todo = todos.snooze(tx, id, until)
    when = todos.when(tx, todo.remind_at or until)
    summary = localise(tx, "Snoozed until $when: $title", when=when, title=todo.title)
    return Result(f"Snoozed until {when}.", summary=summary, undo=before)


@TOOLS.read(topic=r"digest|\bfeed\b|your notes|简报|摘要")
def list_notes(tx: Tx, category: Category | None = None, cursor: str | None = None) -> Result:
    """Read the notes and digests that Lifeloom wrote, newest first."""
    page = notes.list_notes(tx, Paging(cursor, NOTES_SHOWN), category)
    texts = (
        f"{todos.when(tx, note.updated_at)} {note.title}. {note.summary}\n"
        + snippet(NUMBERS.sub("", note.content), "", NOTE_CHARACTERS)
        for note in page.items
    )
    return Result(("\n".join(map(fence, texts)) or "The feed is empty.") + go_on(page))
