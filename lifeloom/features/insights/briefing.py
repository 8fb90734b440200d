"""Lays out what an hourly run reads: new events, related older ones, memories, notes and to-dos."""

from collections.abc import Collection, Sequence
from uuid import UUID

from pydantic import BaseModel
from sqlmodel import col, select

from lifeloom.core.accounts.users import local_now, zone_of
from lifeloom.core.app import Tx
from lifeloom.core.citations import cited_numbers
from lifeloom.core.paging import Paging
from lifeloom.features.insights import topics
from lifeloom.features.insights.thoughts import NewNote
from lifeloom.services.events.models import Event
from lifeloom.services.llm.prompts import fence
from lifeloom.services.memory import views
from lifeloom.services.search.filters import Query
from lifeloom.services.search.query import search
from lifeloom.services.todos import lists, todos

NEW_CHARACTERS = 600
RELATED_CHARACTERS = 300
LOOKUPS = 8  # new events in a batch for which related ones are searched
NOTES_SHOWN = 30
_VERSIONS = {"events": "md5(fingerprint)", "memories": "wording::text", "todos": "''"}
TODOS_SHOWN = 100


class Briefing(BaseModel):
    """The names by which the model refers to things, and its notes so far. They last for a run."""

    events: list[UUID] = []  # the first is [1]
    notes: dict[str, UUID] = {}
    todos: dict[str, UUID] = {}
    drafts: list[NewNote] = []
    versions: dict[UUID, str] = {}  # of the events, memories and to-dos that it was shown

    def event(self, number: int) -> UUID | None:
        return self.events[number - 1] if 0 < number <= len(self.events) else None


def lay_out(
    tx: Tx, briefing: Briefing, batch: Sequence[UUID], new: Collection[UUID]
) -> tuple[str, list[UUID]]:
    """The prompt for one batch of the `new` events, and the events in it."""
    fresh = _events(tx, batch)
    related: dict[UUID, None] = {}
    memories: dict[UUID, str] = {}
    for event in fresh[:: max(len(fresh) // LOOKUPS, 1)][:LOOKUPS]:
        words = f"{event.title} {event.summary or event.text}"[:200]
        hits = search(tx, Query(words), Paging(limit=10)).items
        related |= dict.fromkeys([hit.event_id for hit in hits if hit.event_id not in new][:2])
        known = views.list_memories(tx, views.Filter(q=words), Paging(limit=3)).items
        memories |= {memory.id: memory.content for memory in known}
    older = _events(tx, list(related))
    drafts = [note.model_dump_json() for note in briefing.drafts]
    parts = [
        f"It is now {local_now(tx):%A %Y-%m-%d %H:%M}.",
        _section("Earlier notes", _earlier_notes(tx, briefing)),
        _section("Open to-dos", _open_todos(tx, briefing)),
        _section("Known about the user", list(memories.values())),
        _section(
            "Related older items", [_item(tx, briefing, each, RELATED_CHARACTERS) for each in older]
        ),
        _section("Your notes on the new items before these; repeat those that you keep", drafts),
        _section("New items", [_item(tx, briefing, each, NEW_CHARACTERS) for each in fresh]),
    ]
    shown = [event.id for event in (*fresh, *older)]
    briefing.versions = (
        _versions(tx, [*shown, *memories, *briefing.todos.values()]) | briefing.versions
    )
    return "\n\n".join(filter(None, parts)), shown


def drop_stale_drafts(tx: Tx, briefing: Briefing) -> None:
    """They may repeat what was deleted or corrected meanwhile. Their sources are read again."""
    if (versions := _versions(tx, list(briefing.versions))) != briefing.versions:
        cited = (
            n for each in briefing.drafts for n in (*each.sources, *cited_numbers(each.content))
        )
        tx.sql(
            "INSERT INTO unreasoned SELECT id, user_id, occurred_at, false FROM events "
            "WHERE id = ANY(%s::uuid[]) ON CONFLICT DO NOTHING",
            list(map(briefing.event, cited)),
        )
        briefing.drafts, briefing.versions = [], versions


def _versions(tx: Tx, ids: list[UUID]) -> dict[UUID, str]:
    query = " UNION ALL ".join(
        f"SELECT id, {version} FROM {table} WHERE id = ANY(%s::uuid[])"
        for table, version in _VERSIONS.items()
    )
    return dict(tx.sql(query, *[ids] * len(_VERSIONS)).all())


def _earlier_notes(tx: Tx, briefing: Briefing) -> list[str]:
    return [
        f"{_name(briefing.notes, 'N', note.id)}{' (dismissed)' * note.dismissed}: "
        f"{note.title}. {note.summary}"
        for note in topics.covered(tx)[:NOTES_SHOWN]
    ]


def _open_todos(tx: Tx, briefing: Briefing) -> list[str]:
    found = lists.by_urgency(tx)
    lines = [
        f"{_name(briefing.todos, 'T', todo.id)}: {todos.described(tx, todo)}"
        for todo in found[:TODOS_SHOWN]
    ]
    return lines + [f"And {len(found) - len(lines)} less urgent ones."] * (len(found) > len(lines))


def _name(names: dict[str, UUID], letter: str, row_id: UUID) -> str:
    name = next((n for n, each in names.items() if each == row_id), f"{letter}{len(names) + 1}")
    names[name] = row_id
    return name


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
