"""Lays out what an hourly run reads: new events, related older ones, memories, notes and to-dos."""

from collections.abc import Collection, Iterable, Sequence
from itertools import islice
from uuid import UUID

from pydantic import BaseModel

from lifeloom.core.accounts.users import local_now, zone_of
from lifeloom.core.app import Tx
from lifeloom.core.citations import cited_numbers
from lifeloom.core.paging import Paging
from lifeloom.core.rows import by_id
from lifeloom.features.insights import topics, unread
from lifeloom.features.insights.thoughts import NewNote
from lifeloom.services.events.models import Event
from lifeloom.services.feed.notes import sources_of
from lifeloom.services.llm.prompts import fence
from lifeloom.services.memory import views
from lifeloom.services.search.filters import Query
from lifeloom.services.search.query import search
from lifeloom.services.search.terms import word_set
from lifeloom.services.search.ties import tied
from lifeloom.services.todos import lists, todos
from lifeloom.services.todos.models import Todo

RELATED_CHARACTERS = 300
CONCERNED = 8  # to-dos that the new text seems to be about, which go before the urgent ones
LOOKUPS = 8  # new events in a batch for which related ones are searched
# Beside the new text, in parts of the room that it has.
NOTES_SHARE, TODOS_SHARE, MEMORIES_SHARE, RELATED_SHARE = 0.15, 0.25, 0.08, 0.17
_VERSIONS = {"events": "md5(fingerprint)", "memories": "wording::text", "todos": "''"}


class Briefing(BaseModel):
    """The names by which the model refers to things, and its notes so far. They last for a run."""

    events: list[UUID] = []  # the first is [1]
    notes: dict[str, UUID] = {}
    todos: dict[str, UUID] = {}
    drafts: list[NewNote] = []
    versions: dict[UUID, str] = {}  # of the events, memories and to-dos that it was shown

    def event(self, number: int) -> UUID | None:
        return self.events[number - 1] if 0 < number <= len(self.events) else None


def lay_out(tx: Tx, briefing: Briefing, parts: Sequence[unread.Part]) -> tuple[str, list[UUID]]:
    """The prompt for one batch, and the events in it. What bears on the new text comes first."""
    related, memories = _background(tx, parts)
    room, fresh = unread.room(tx), " ".join(f"{part.event.title} {part.text}" for part in parts)
    older = (_item(tx, briefing, e, e.text[:RELATED_CHARACTERS], "its start") for e in related)
    drafts = [note.model_dump_json() for note in briefing.drafts]
    tied_ids = {event.id for event in related}
    sections = {
        "Earlier notes": _within(_earlier_notes(tx, briefing, tied_ids), room * NOTES_SHARE),
        "Open to-dos": _within(_open_todos(tx, briefing, tied_ids, fresh), room * TODOS_SHARE),
        "Known about the user": _within(memories.values(), room * MEMORIES_SHARE),
        "Related older items": _within(older, room * RELATED_SHARE),
        "Your notes on the new items before these; repeat those that you keep": drafts,
        "New items": [_item(tx, briefing, p.event, p.text, _extent(p)) for p in parts],
    }
    texts = [f"{title}:\n{fence('\n'.join(lines))}" for title, lines in sections.items() if lines]
    now = f"It is now {local_now(tx):%A %Y-%m-%d %H:%M}."
    shown = [*(part.event.id for part in parts), *tied_ids.intersection(briefing.events)]
    briefing.versions = (
        _versions(tx, [*shown, *memories, *briefing.todos.values()]) | briefing.versions
    )
    return "\n\n".join([now, *texts]), shown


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


def _background(tx: Tx, parts: Sequence[unread.Part]) -> tuple[list[Event], dict[UUID, str]]:
    """Events read before that share a code or a thread, or are alike; and memories."""
    ids = [event.id for p in parts for event, _ in tied(tx, p.event.id, p.text)]
    memories: dict[UUID, str] = {}
    for part in parts[:: max(len(parts) // LOOKUPS, 1)][:LOOKUPS]:
        words = f"{part.event.title} {part.event.summary or part.text}"[:200]
        hits = [hit.event_id for hit in search(tx, Query(words), Paging(limit=10)).items]
        new = unread.among(tx, hits)
        ids += [each for each in hits if each not in new][:2]
        known = views.list_memories(tx, views.Filter(q=words), Paging(limit=3)).items
        memories |= {memory.id: memory.content for memory in known}
    events = by_id(tx, Event, list(set(ids) - unread.among(tx, ids)))
    return [events[each] for each in dict.fromkeys(ids) if each in events], memories


def _earlier_notes(tx: Tx, briefing: Briefing, related: Collection[UUID]) -> Iterable[str]:
    notes = topics.covered(tx)
    sources = sources_of(tx, [note.id for note in notes])
    notes.sort(key=lambda note: not any(each.event_id in related for each in sources[note.id]))
    return (
        f"{_name(briefing.notes, 'N', note.id)}{' (dismissed)' * note.dismissed}: "
        f"{note.title}. {note.summary}"
        for note in notes
    )


def _open_todos(tx: Tx, briefing: Briefing, related: Collection[UUID], fresh: str) -> Iterable[str]:
    found, words = lists.by_urgency(tx), word_set(fresh)

    def is_concerned(todo: Todo) -> bool:
        own = word_set(todo.title)
        return todo.event_id in related or 2 * len(own & words) > len(own)

    concerned = list(islice(filter(is_concerned, found), CONCERNED))
    return (
        f"{_name(briefing.todos, 'T', todo.id)}: {todos.described(tx, todo)}"
        for todo in [*concerned, *(each for each in found if each not in concerned)]
    )


def _within(lines: Iterable[str], room: float) -> list[str]:
    kept: list[str] = []
    for line in lines:
        if (room := room - len(line.encode())) < 0 and kept:
            return [*kept, "And others, which matter less here."]
        kept.append(line)
    return kept


def _name(names: dict[str, UUID], letter: str, row_id: UUID) -> str:
    name = next((n for n, each in names.items() if each == row_id), f"{letter}{len(names) + 1}")
    names[name] = row_id
    return name


def _extent(part: unread.Part) -> str:
    end = "the rest is not read" if part.is_last else "it goes on in the next batch"
    return ", ".join(["continued"] * bool(part.start) + [end] * part.is_cut)


def _item(tx: Tx, briefing: Briefing, event: Event, text: str, extent: str) -> str:
    if event.id not in briefing.events:
        briefing.events.append(event.id)
    heading = f"{event.kind}, {event.occurred_at.astimezone(zone_of(tx)):%a %Y-%m-%d %H:%M}"
    heading += f" ({extent})" if text != event.text and extent else ""
    parts = [heading, event.author, event.title, event.summary, text]
    line = " | ".join(" ".join(part.split()) for part in parts if part)
    return f"[{briefing.events.index(event.id) + 1}] {line}"
