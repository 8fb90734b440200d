"""The parts of an export that are for reading, as Markdown."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime, tzinfo
from itertools import groupby
from typing import Any
from urllib.parse import quote

from sqlmodel import col, select
from sqlmodel.sql.expression import Select, SelectOfScalar

from lifeloom.core.accounts.users import language_for, localise, zone_of
from lifeloom.core.app import Tx
from lifeloom.core.language import translate
from lifeloom.features.backups.export_names import dated_name, original_path
from lifeloom.services.chat.models import ChatMessage, Conversation
from lifeloom.services.events.models import Event, Upload
from lifeloom.services.feed.models import Note
from lifeloom.services.memory.models import Memory
from lifeloom.services.todos.models import Todo
from lifeloom.services.todos.todos import described

type Page = tuple[str, Iterable[str]]  # its path and its paragraphs

# HTML and images would make a viewer run a stranger's script, or fetch from their server.
_ACTIVE = re.compile(r"(?<!\\)(\\*+)(<|(?<=!)\[)")


def inert(text: str) -> str:
    """Markdown stays Markdown, but for HTML and images."""
    if "<" not in text and "![" not in text:
        return text
    return _ACTIVE.sub(lambda found: f"{found[1] * 2}\\{found[2]}", text)


def _line(text: str) -> str:
    return inert(" ".join(text.split()))


def _all[R](tx: Tx, query: SelectOfScalar[R]) -> Iterable[R]:
    return tx.exec(query.execution_options(yield_per=200))


def pages(tx: Tx) -> Iterator[Page]:
    zone, language = zone_of(tx), language_for(tx)

    def local(moment: datetime) -> datetime:
        return moment.astimezone(zone)

    for day, of_day in groupby(_events(tx), lambda event: local(event.occurred_at).date()):
        yield f"timeline/{day.year}/{day}.md", _day(zone, f"# {day}", of_day)
    for note in _all(tx, select(Note).order_by(col(Note.id))):
        name = dated_name(local(note.created_at), note.title, note.id)
        yield f"notes/{name}.md", [f"# {_line(note.title)}", *_body(note.summary, note.content)]
    for chat in _all(tx, select(Conversation).order_by(col(Conversation.id))):
        name = dated_name(local(chat.created_at), chat.title, chat.id)
        yield f"conversations/{name}.md", _conversation(tx, chat)
    yield "memories.md", _memories(tx, f"# {translate(language, 'Memory')}")
    yield "todos.md", _todos(tx, f"# {translate(language, 'To-dos')}")


def _body(*texts: str | None) -> Iterator[str]:
    return map(inert, filter(None, texts))


def _events(tx: Tx) -> Iterable[Any]:
    """Each with its `Upload`, if it has one."""
    names = ("occurred_at", "title", "kind", "source", "author", "summary", "text")
    query = Select[Any](*(getattr(Event, name) for name in names), Upload)
    joined = query.outerjoin_from(Event, Upload, col(Event.upload_id) == Upload.id)
    ordered = joined.order_by(col(Event.occurred_at), col(Event.id))
    return tx.exec(ordered.execution_options(yield_per=200))


def _day(zone: tzinfo, heading: str, events: Iterable[Any]) -> Iterator[str]:
    yield heading
    for event in events:
        yield f"## {event.occurred_at.astimezone(zone):%H:%M} {_line(event.title)}".strip()
        yield _line(" · ".join(filter(None, (event.kind, event.source, event.author))))
        if event.Upload:
            path = original_path(event.Upload, zone)
            yield f"[{path.rpartition('/')[2]}](../../../{quote(path)})"
        yield from _body(event.summary, event.text)


def _conversation(tx: Tx, conversation: Conversation) -> Iterator[str]:
    yield f"# {_line(conversation.title)}"
    query = select(ChatMessage).where(ChatMessage.conversation_id == conversation.id)
    for message in _all(tx, query.order_by(col(ChatMessage.created_at), col(ChatMessage.id))):
        who = localise(tx, "You") if message.role == "user" else "Lifeloom"
        yield f"## {who}, {message.created_at.astimezone(zone_of(tx)):%Y-%m-%d %H:%M}"
        yield inert(message.content)


def _memories(tx: Tx, heading: str) -> Iterator[str]:
    yield heading
    memories = _all(tx, select(Memory).order_by(col(Memory.category), col(Memory.stated_at)))
    for category, of_category in groupby(memories, lambda memory: memory.category):
        yield f"## {category}"
        for memory in of_category:
            state = "" if memory.state == "current" else f", {memory.state}"
            day = memory.stated_at.astimezone(zone_of(tx)).date()
            yield f"- {_line(memory.content)} ({day}{state})"


def _todos(tx: Tx, heading: str) -> Iterator[str]:
    yield heading
    for todo in _all(tx, select(Todo).where(Todo.state == "accepted").order_by(col(Todo.id))):
        yield f"- [{'x' if todo.done_at else ' '}] {_line(described(tx, todo))}"
