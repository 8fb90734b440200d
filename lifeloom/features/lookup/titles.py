"""The titles of what is no event. They are sealed and not indexed, so the latest are read."""

from typing import Any, Literal
from uuid import UUID

from sqlmodel import col, select

from lifeloom.core.app import Tx
from lifeloom.services.chat.models import Conversation
from lifeloom.services.feed.models import Note
from lifeloom.services.todos.models import Todo

SCANNED = 500
_TITLES: dict[str, Any] = {
    "todo": select(Todo.id, Todo.title).where(
        Todo.state == "accepted", col(Todo.done_at).is_(None)
    ),
    "note": select(Note.id, Note.title).where(~col(Note.dismissed)),
    "conversation": select(Conversation.id, Conversation.title),
}


def latest(tx: Tx, kind: Literal["todo", "note", "conversation"]) -> list[tuple[UUID, str]]:
    query = _TITLES[kind]
    return list(tx.exec(query.order_by(query.selected_columns.id.desc()).limit(SCANNED)))
