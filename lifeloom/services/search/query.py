"""Finds events: from a query to the best passage of each, in order."""

import re
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from typing import Any
from uuid import UUID

import numpy as np
from sqlalchemy import text

from lifeloom.core import clock
from lifeloom.core.accounts.users import start_of, today
from lifeloom.core.app import Tx
from lifeloom.core.columns import SealedText
from lifeloom.core.paging import Page, Paging, offset_of, slice_of
from lifeloom.services.search import authors, postings, ranking, rerank
from lifeloom.services.search.candidates import Pool, gather
from lifeloom.services.search.dates import Period, periods, undated
from lifeloom.services.search.filters import Query, between, passages_of, scope_of
from lifeloom.services.search.listing import Listing
from lifeloom.services.search.nearest import Meaning, meaning_of, nearest
from lifeloom.services.search.passages import Trait, array, read
from lifeloom.services.search.postings import Mask, Numbers, Postings, Scores
from lifeloom.services.search.snippets import highlights, snippet
from lifeloom.services.search.terms import is_chinese, query_tokens, terms

MAX_QUERY_LENGTH = 1000  # characters; the rest is ignored

_SEALED = ("passage", "external_id", "source", "title", "summary", "author")
_HITS = text(
    "SELECT number, p.text AS passage, e.* FROM passages p, LATERAL (SELECT id AS event_id, "
    "external_id, kind, source, title, summary, author, occurred_at, upload_id, own_words, "
    "is_advert, octet_length(text) AS size "
    "FROM events WHERE id = p.event_id LIMIT 1) e WHERE number = ANY(CAST(:numbers AS integer[]))"
).columns(**dict.fromkeys(_SEALED, SealedText()))

SEEDS = 50  # by words, and as many by meaning
SEEDS_AN_EVENT = 3
AFTERMATH = timedelta(days=7)  # people tell of things some days after they happen
_ASKS_WHEN = re.compile(
    r"^\W*(?:when|how long)\b|什么时候|何时|哪一?[天年]|几[号点月]", re.IGNORECASE
)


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
    is_advert: bool
    size: int  # about the bytes of its whole text
    passage: str  # the best passage, whole: what the agent reads
    snippet: str  # plain text
    highlights: list[tuple[int, int]]  # spans of the snippet
    score: float


def search(tx: Tx, query: Query, paging: Paging) -> Page[Hit]:
    """One page of events, best first."""
    query = replace(query, text=query.text.strip()[:MAX_QUERY_LENGTH])
    # Statistics lag behind a bulk import, and every statement below has an index made for it.
    _set_planner(tx, "= off")
    page = slice_of(retrieve(tx, query, offset_of(paging) + paging.limit + 1), paging)
    hits = _hits(tx, dict(page.items), query.text)
    _set_planner(tx, "TO DEFAULT")
    return Page(hits, page.next_cursor)


def newest(tx: Tx, query: Query, paging: Paging) -> Page[Hit]:
    """The events that pass the filters, where there are no words to rank them by."""
    page = Listing(tx, query).page(paging)
    first = "SELECT min(number) FROM passages WHERE event_id = %s GROUP BY event_id"
    numbers = [number for event in page.items for number in tx.sql(first, event.id).scalars()]
    return Page(_hits(tx, dict.fromkeys(numbers, 0.0), ""), page.next_cursor)


def _set_planner(tx: Tx, value: str) -> None:
    ways = ("seqscan", "sort", "incremental_sort")
    tx.sql("; ".join(f"SET LOCAL enable_{way} {value}" for way in ways))


def _hits(tx: Tx, scores: dict[int, float], query: str) -> list[Hit]:
    if not scores:
        return []
    rows = tx.connection().execute(_HITS, {"numbers": array(scores)})
    found = {row.number: row for row in rows}
    return [_hit(found[n], query, score) for n, score in scores.items() if n in found]


def _hit(row: Any, query: str, score: float) -> Hit:
    # The first passage starts with the title and summary, which a hit carries anyway.
    passage = row.passage.removeprefix(f"{row.title}\n").removeprefix(f"{row.summary}\n")
    shown = snippet(passage, query)
    spans = highlights(shown, query)
    if not spans and row.summary and highlights(row.summary, query):
        shown = snippet(row.summary, query)
        spans = highlights(shown, query)
    event = {name: value for name, value in row._asdict().items() if name != "number"}
    return Hit(
        **event | {"passage": passage}, snippet=shown, highlights=spans, score=round(score, 4)
    )


def retrieve(tx: Tx, query: Query, count: int) -> list[tuple[int, float]]:
    """The first `count` results. Their order does not depend on `count`, so pages agree."""
    tokens = query_tokens(query.text)
    mentions = authors.mentions(query.text)
    wanted = [*(token.term for token in tokens), *(mention.term for mention in mentions)]
    index = postings.fetch(tx, [*wanted, *query.terms, postings.CONTINUES])
    if index is None or not (scope := scope_of(tx, query, index)).any():
        return []
    # Any zone shows whether the query names a date at all, which saves looking up the user's.
    named = periods(query.text, clock.now().date())
    named = named and periods(query.text, today(tx))
    date_terms = [term for period in named for term in terms(period.phrase)]
    words = postings.match(index, tokens, scope, " ".join(date_terms))
    mentions = [m for m in mentions if scope[index.entries[m.term]["number"]].any()]
    in_period = _period_scores(tx, named, index.size) * scope
    # A date that event times account for would only draw the models to any text with a date in it.
    placed = named if in_period.any() else []
    topic = undated(authors.in_first_person(query.text, mentions), placed)
    meaning = meaning_of(tx, topic) if tokens else None
    is_only_dates = bool(named) and {t.term for t in tokens if t.kind != "pair"} <= {*date_terms}
    events = index.firsts()

    by_words = (words.total + words.identifiers * words.total.max()) * words.matches
    if is_only_dates:
        by_words = by_words + (in_period == 1) * 1e-6
    seeds: set[int] = set()
    for part, depth in ((scope, SEEDS), (in_period > 0, SEEDS // 2)):
        if part.any():
            seeds.update(_best(by_words * part, events, depth, SEEDS_AN_EVENT))
            if meaning:
                seeds.update(_closest(tx, meaning, part, index, events, depth))
    pool = gather(tx, seeds, meaning, scope)
    if not len(pool.numbers):
        return []
    evidence = ranking.Evidence(
        terms=words.matrix(pool.numbers),
        full_score=words.full_score,
        matches=words.matches[pool.numbers],
        identifiers=words.identifiers[pool.numbers],
        closeness=meaning.closeness(pool.similarity) if meaning else pool.similarity,
        closeness_across=_closeness_across(query.text, pool, meaning),
        population=min(int(scope.sum()), index.passages),
        author=_author_scores(index, mentions)[pool.numbers],
        period=in_period[pool.numbers],
        asks_when=bool(_ASKS_WHEN.search(query.text)),
        is_only_dates=is_only_dates,
    )
    scores = ranking.scores(pool, evidence)
    if query.thorough:
        scores = rerank.rescore(tx, undated(query.text, placed), pool, evidence, scores)
    return _in_order(pool, scores, by_words, events, count)


def _in_order(
    pool: Pool, scores: Scores, by_words: Scores, events: Numbers, count: int
) -> list[tuple[int, float]]:
    """The ranked pool, newest first among equals, and then every other keyword match."""
    found: dict[int, tuple[int, float]] = {}
    for place in np.lexsort((-pool.numbers, -pool.times, -scores)).tolist():
        if scores[place] > -np.inf:
            number = int(pool.numbers[place])
            found.setdefault(int(events[number]), (number, float(scores[place])))
    results = list(found.values())[:count]
    if len(results) < count:
        floor = results[-1][1] if results else 0.0
        rest = by_words * ~np.isin(events, list(found))
        top = float(rest.max())
        for number in _best(rest, events, count - len(results), 1):
            results.append((number, floor - 1 + float(rest[number]) / top))
    return results


def _period_scores(tx: Tx, named: list[Period], size: int) -> Scores:
    def during(start: date, end: date) -> Mask:
        return between(tx, start_of(tx, start), start_of(tx, end), size)

    scores = np.zeros(size)
    for start, end, _ in named[:4]:
        scores = np.maximum(scores, during(start, end))
        scores = np.maximum(scores, 0.25 * during(end, end + AFTERMATH))
    return scores


def _closeness_across(query: str, pool: Pool, meaning: Meaning | None) -> Scores:
    if meaning is None:
        return np.zeros(len(pool.numbers))
    is_foreign = (pool.traits & Trait.CHINESE.value > 0) != is_chinese(query)
    return np.nan_to_num(meaning.gist_closeness(pool.gist_similarity)) * is_foreign


def _author_scores(index: Postings, mentions: list[authors.Mention]) -> Scores:
    """One for the author named first, who is usually the subject, and half for any other."""
    named = [mention.term for mention in mentions]
    return np.where(index.mask(named[:1]), 1.0, 0.5 * index.mask(named))


def _best(scores: Scores, events: Numbers, count: int, an_event: int) -> list[int]:
    """The best passages with a score, newest first among equals, `an_event` at most from each."""
    numbers = np.flatnonzero(scores > 0)
    depth = 4 * count
    while True:
        top = numbers
        if depth < len(numbers):
            top = numbers[scores[numbers] >= np.partition(scores[numbers], -depth)[-depth]]
        chosen = _spread(top[np.lexsort((-top, -scores[top]))], events, an_event)
        if len(chosen) >= count or len(top) == len(numbers):
            return list(chosen[:count].tolist())
        depth *= 8


def _spread(numbers: Numbers, events: Numbers, an_event: int) -> Numbers:
    """`numbers` in their order, without those that come after an event's first few."""
    order = np.argsort(events[numbers], kind="stable")
    grouped = events[numbers][order]
    turn = np.arange(len(numbers)) - np.searchsorted(grouped, grouped)
    return numbers[np.sort(order[turn < an_event])]


def _closest(
    tx: Tx, meaning: Meaning, scope: Mask, index: Postings, events: Numbers, count: int
) -> list[int]:
    """Looks again without the long documents, if they crowd out the rest."""
    found = np.array(nearest(tx, meaning, scope, index.passages, count), np.intp)
    chosen = list(_spread(found, events, SEEDS_AN_EVENT).tolist())
    if len(chosen) < len(found) // 2:
        others = scope & ~np.isin(events, events[found])
        chosen += nearest(tx, meaning, others, index.passages, count - len(chosen))
    return chosen


def passages_about(tx: Tx, event_id: UUID, words: str, count: int) -> tuple[list[str], int]:
    """One event's best passages for some words, in their order, and how many match at all."""
    tokens = query_tokens(words[:MAX_QUERY_LENGTH])
    if (index := postings.fetch(tx, [token.term for token in tokens])) is None:
        return [], 0
    found = postings.match(index, tokens, passages_of(tx, [event_id], index.size), "")
    numbers = np.flatnonzero(found.matches)
    best = numbers[np.argsort(-found.total[numbers], kind="stable")[:count]]
    return [text for _, (_, text) in sorted(read(tx, best.tolist()).items())], len(numbers)
