"""Finds events."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any
from uuid import UUID

from lifeloom.core.app import Tx
from lifeloom.core.paging import Page, Paging, offset_of
from lifeloom.services.search.passages import array
from lifeloom.services.search.retrieval import Query, retrieve
from lifeloom.services.search.snippets import highlights, snippet

__all__ = ["MAX_QUERY_LENGTH", "Hit", "Query", "search"]

MAX_QUERY_LENGTH = 1000  # characters; the rest is ignored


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
    """One page of events, best first."""
    start = offset_of(paging)
    end = start + paging.limit
    query = replace(query, text=query.text.strip()[:MAX_QUERY_LENGTH])
    # Statistics lag behind a bulk import, and every statement below has an index made for it.
    _set_planner(tx, "= off")
    ranked = retrieve(tx, query, end + 1)
    hits = _hits(tx, dict(ranked[start:end]), query.text)
    _set_planner(tx, "TO DEFAULT")
    return Page(hits, str(end) if len(ranked) > end else None)


def _set_planner(tx: Tx, value: str) -> None:
    ways = ("seqscan", "sort", "incremental_sort")
    tx.sql("; ".join(f"SET LOCAL enable_{way} {value}" for way in ways))


def _hits(tx: Tx, scores: dict[int, float], query: str) -> list[Hit]:
    if not scores:
        return []
    rows = tx.sql(
        "SELECT number, p.text, e.* FROM passages p, LATERAL (SELECT id, external_id, kind, "
        "source, title, summary, author, occurred_at, upload_id, own_words FROM events "
        "WHERE id = p.event_id LIMIT 1) e WHERE number = ANY(%s::integer[])",
        array(scores),
    )
    found = {row.number: row for row in rows}
    return [_hit(tx, found[n], query, score) for n, score in scores.items() if n in found]


def _hit(tx: Tx, row: Any, query: str, score: float) -> Hit:
    def plain(sealed: bytes) -> str:
        return tx.app.keyring.open(sealed).decode()

    whole, title, summary = plain(row.text), plain(row.title), plain(row.summary)
    # The first passage starts with the title and summary, which a hit carries anyway.
    passage = whole.removeprefix(f"{title}\n").removeprefix(f"{summary}\n")
    shown = snippet(passage, query)
    spans = highlights(shown, query)
    if not spans and summary and highlights(summary, query):
        shown = snippet(summary, query)
        spans = highlights(shown, query)
    return Hit(
        event_id=row.id,
        external_id=plain(row.external_id),
        kind=row.kind,
        source=plain(row.source),
        title=title,
        summary=summary,
        author=row.author and plain(row.author),
        occurred_at=row.occurred_at,
        upload_id=row.upload_id,
        own_words=row.own_words,
        passage=passage,
        snippet=shown,
        highlights=spans,
        score=round(score, 4),
    )
