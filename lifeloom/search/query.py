"""Finds events."""

from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from lifeloom.core.app import Tx
from lifeloom.core.paging import Page, Paging
from lifeloom.events.models import Event
from lifeloom.search.snippets import highlights
from lifeloom.search.terms import terms


@dataclass(frozen=True)
class Query:
    text: str
    kinds: tuple[str, ...] = ()
    source: str | None = None
    start: datetime | None = None
    end: datetime | None = None  # exclusive
    thorough: bool = False
    without_source: str | None = None  # the agent leaves out the user's own chat messages


@dataclass(frozen=True)
class Hit:
    event_id: UUID
    external_id: str
    kind: str
    source: str
    title: str
    summary: str
    author: str | None
    occurred_at: datetime
    upload_id: UUID | None
    own_words: bool
    passage: str  # the best passage, whole: what the agent reads
    snippet: str  # plain text
    highlights: list[tuple[int, int]]  # spans of the snippet
    score: float


def search(tx: Tx, query: Query, paging: Paging) -> Page[Hit]:
    ranked = tx.sql(
        "SELECT event_id, count(*) FROM postings WHERE term = ANY(%s) "
        "GROUP BY 1 ORDER BY 2 DESC LIMIT %s",
        [tx.label("term", term) for term in terms(query.text)],
        paging.limit,
    )
    hits = []
    for event_id, score in ranked.all():
        event = tx.need(Event, event_id)
        snippet = event.text[:200]
        hits.append(
            Hit(
                event.id,
                event.external_id,
                event.kind,
                event.source,
                event.title,
                event.summary,
                event.author,
                event.occurred_at,
                event.upload_id,
                event.own_words,
                event.text[:2000],
                snippet,
                highlights(snippet, query.text),
                float(score),
            )
        )
    return Page(hits)
