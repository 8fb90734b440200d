"""Lays out what an hourly run reads: new events, related older ones, memories, notes and to-dos."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from uuid import UUID

from sqlmodel import col, select

from lifeloom.core.accounts.users import local_now, zone_of
from lifeloom.core.app import Tx
from lifeloom.core.paging import Paging
from lifeloom.features.insights import topics
from lifeloom.services.events.models import Event
from lifeloom.services.llm.prompts import fence
from lifeloom.services.memory import views
from lifeloom.services.search.query import Query, search
from lifeloom.services.todos import todos

NEW_CHARACTERS = 600
RELATED_CHARACTERS = 300
LOOKUPS = 8  # new events in a batch for which related ones are searched
NOTES_SHOWN = 30


@dataclass
class Briefing:
    """The names by which the model refers to things. They hold for all batches of a run."""

    new: set[UUID]
    events: list[UUID] = field(default_factory=list)  # the first is [1]
    notes: dict[str, UUID] = field(default_factory=dict)
    todos: dict[str, UUID] = field(default_factory=dict)
    background: str = ""

    def event(self, number: int) -> UUID | None:
        return self.events[number - 1] if 0 < number <= len(self.events) else None


def begin(tx: Tx, new: Sequence[UUID]) -> Briefing:
    earlier = {f"N{n}": note for n, note in enumerate(topics.covered(tx)[:NOTES_SHOWN], 1)}
    open_todos = todos.list_todos(tx, Paging(limit=100), done=False).items
    named_todos = {f"T{n}": todo for n, todo in enumerate(open_todos, 1)}
    parts = [
        f"It is now {local_now(tx):%A %Y-%m-%d %H:%M}.",
        _section(
            "Earlier notes",
            [
                f"{name}{' (dismissed)' * note.dismissed}: {note.title}. {note.summary}"
                for name, note in earlier.items()
            ],
        ),
        _section(
            "Open to-dos",
            [f"{name}: {todos.described(tx, todo)}" for name, todo in named_todos.items()],
        ),
    ]
    return Briefing(
        set(new),
        notes={name: note.id for name, note in earlier.items()},
        todos={name: todo.id for name, todo in named_todos.items()},
        background="\n\n".join(filter(None, parts)),
    )


def lay_out(
    tx: Tx, briefing: Briefing, batch: Sequence[UUID], drafts: Sequence[str]
) -> tuple[str, list[UUID]]:
    """The prompt for one batch, and the events in it."""
    fresh = _events(tx, batch)
    related: dict[UUID, None] = {}
    memories: dict[str, None] = {}
    for event in fresh[:: max(len(fresh) // LOOKUPS, 1)][:LOOKUPS]:
        words = f"{event.title} {event.summary or event.text}"[:200]
        hits = search(tx, Query(words), Paging(limit=10)).items
        related |= dict.fromkeys(
            [hit.event_id for hit in hits if hit.event_id not in briefing.new][:2]
        )
        known = views.list_memories(tx, views.Filter(q=words), Paging(limit=3)).items
        memories |= dict.fromkeys(memory.content for memory in known)
    older = _events(tx, list(related))
    parts = [
        briefing.background,
        _section("Known about the user", list(memories)),
        _section(
            "Related older items", [_item(tx, briefing, each, RELATED_CHARACTERS) for each in older]
        ),
        _section("Your notes on the new items before these; repeat those that you keep", drafts),
        _section("New items", [_item(tx, briefing, each, NEW_CHARACTERS) for each in fresh]),
    ]
    return "\n\n".join(filter(None, parts)), [event.id for event in (*fresh, *older)]


def _events(tx: Tx, ids: Sequence[UUID]) -> Sequence[Event]:
    return tx.exec(
        select(Event).where(col(Event.id).in_(ids)).order_by(col(Event.occurred_at))
    ).all()


def _item(tx: Tx, briefing: Briefing, event: Event, characters: int) -> str:
    if event.id not in briefing.events:
        briefing.events.append(event.id)
    heading = f"{event.kind}, {event.occurred_at.astimezone(zone_of(tx)):%a %Y-%m-%d %H:%M}"
    parts = [heading, event.author, event.title, event.summary, event.text[:characters]]
    text = " | ".join(" ".join(part.split()) for part in parts if part)
    return f"[{briefing.events.index(event.id) + 1}] {text}"


def _section(title: str, lines: Sequence[str]) -> str:
    return f"{title}:\n{fence('\n'.join(lines))}" if lines else ""
