"""The way in for events: stores them and indexes them in one transaction."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import fields
from functools import cache
from itertools import groupby
from typing import NamedTuple
from uuid import UUID

from lifeloom.core import outbox
from lifeloom.core.app import Tx
from lifeloom.services.events.models import Event
from lifeloom.services.events.stream import Draft, Stored, store, thread_label
from lifeloom.services.search import authors, postings
from lifeloom.services.search.embedding import EMBED
from lifeloom.services.search.passages import Trait, array, cut, traits_of
from lifeloom.services.search.terms import bag_of_terms
from lifeloom.services.search.vectors import model_id

MAX_AUTHOR_LENGTH = 200


class _Passage(NamedTuple):
    event_id: UUID
    draft: Draft
    is_first: bool
    text: str


def record(tx: Tx, drafts: Sequence[Draft], *, followed_up: bool = True) -> Stored:
    """Keyword search sees the events when `tx` commits. Vectors and follow-ups come later."""
    stored = store(tx, drafts)
    if stored.changed:
        tx.sql("DELETE FROM passages WHERE event_id = ANY(%s)", list(stored.changed))
    written = stored.added | stored.changed
    if passages := list(_passages(written)):
        _index(tx, passages)
    if model_id(tx.app):
        outbox.enqueue(tx, EMBED.kind, written)
    for kind in {draft.kind for draft in written.values()} if followed_up else ():
        outbox.follow_up(tx, kind, {key: d.text for key, d in written.items() if d.kind == kind})
    return stored


def amend(tx: Tx, event: Event, ending: str, is_advert: bool) -> None:
    """Says whether an event is an advert. Only if it gets an `ending` is it indexed again."""
    if event.is_advert != is_advert:
        traits = "UPDATE passages SET traits = traits # %s::smallint WHERE event_id = %s"
        tx.sql(traits, int(Trait.ADVERT), event.id)
    event.text, event.is_advert = event.text + ending, is_advert
    if ending:
        draft = Draft(**event.model_dump(include={each.name for each in fields(Draft)}))
        tx.sql("DELETE FROM passages WHERE event_id = %s", event.id)
        _index(tx, list(_passages({event.id: draft})))
        outbox.enqueue(tx, EMBED.kind, [event.id] if model_id(tx.app) else [])


def _passages(events: Mapping[UUID, Draft]) -> Iterator[_Passage]:
    for event_id, draft in events.items():
        body = "\n".join(filter(None, (draft.title, draft.summary, draft.text)))
        # An event without text still has a passage, to be found by its author or date.
        for index, text in enumerate(list(cut(body)) or [""]):
            yield _Passage(event_id, draft, index == 0, text)


def _index(tx: Tx, passages: Sequence[_Passage]) -> None:
    end = tx.sql(
        "INSERT INTO search_totals AS old VALUES (%s, %s, %s, 0) ON CONFLICT (user_id) DO UPDATE "
        "SET next_number = old.next_number + excluded.passages, "
        "passages = old.passages + excluded.passages RETURNING next_number",
        *(tx.user_id, len(passages), len(passages)),
    ).scalar_one()
    first, length = end - len(passages), 0
    # In a pipeline, PostgreSQL stores one block while the next is made.
    with tx.driver().pipeline() if len(passages) > postings.BLOCK else nullcontext():
        for _, block in groupby(range(first, end), lambda number: number // postings.BLOCK):
            numbers = list(block)
            length += _write(tx, numbers, [passages[number - first] for number in numbers])
        tx.sql("UPDATE search_totals SET length = length + %s", length)


def _write(tx: Tx, numbers: Sequence[int], passages: Sequence[_Passage]) -> int:
    """Passages of one block. Returns their length in terms."""
    label, term_of = postings.labeller(tx), cache(authors.term_of)
    bags, lengths = [], []
    for _, draft, is_first, text in passages:
        words = bag_of_terms(text)
        lengths.append(len(words))
        author = (draft.author or "")[:MAX_AUTHOR_LENGTH]
        parties = " ".join([author, *(draft.recipients or ())])
        words += bag_of_terms(parties) if is_first else [postings.CONTINUES]
        words += filter(None, [term_of(author)])
        words += [postings.kind_term(draft.kind), postings.source_term(draft.source)]
        bags.append(words)
    terms = postings.Bags(tx, bags)
    tx.sql(
        "INSERT INTO passages SELECT %s, number, event, moment, thread, length, traits, "
        "text, terms::bigint[] FROM unnest(%s::integer[], %s::uuid[], %s::timestamptz[], "
        "%s::bigint[], %s::integer[], %s::smallint[], %b::bytea[], %b::text[]) "
        "AS new (number, event, moment, thread, length, traits, text, terms)",
        tx.user_id,
        array(numbers),
        [p.event_id for p in passages],
        [p.draft.occurred_at for p in passages],
        # An event outside any thread is a thread of its own passages.
        array(thread_label(tx, p.draft) or label(f"event:{p.event_id}") for p in passages),
        array(lengths),
        array(int(traits_of(p.text) | Trait.ADVERT & -p.draft.is_advert) for p in passages),
        [tx.app.keyring.seal(p.text.encode()) for p in passages],
        terms.arrays(),
    )
    terms.add(tx, numbers[0], lengths)
    return sum(lengths)
