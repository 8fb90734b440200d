"""What a search or a listing asks for, and which events and passages pass its filters."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from typing import Any, Self
from uuid import UUID

import numpy as np
from sqlalchemy import ARRAY, Uuid, any_, literal
from sqlmodel import col, select

from lifeloom.core import clock
from lifeloom.core.accounts.users import start_of, zone_of
from lifeloom.core.app import Tx
from lifeloom.core.errors import InvalidError
from lifeloom.services.events import stream
from lifeloom.services.events.models import Event
from lifeloom.services.search import postings
from lifeloom.services.search.passages import array
from lifeloom.services.search.postings import Mask, Postings
from lifeloom.services.search.terms import bag_of_terms, query_tokens

_OR = re.compile(r"\sOR\s|\|")


@dataclass(frozen=True)
class Query:
    text: str = ""
    kinds: tuple[str, ...] = ()
    source: str | None = None
    start: datetime | None = None
    end: datetime | None = None  # exclusive
    thorough: bool = False
    author: str | None = None  # a name, an address or a number
    person: str | None = None  # the same, of the author or a recipient
    thread: str | None = None  # its name, or the id of an event in it

    @property
    def terms(self) -> list[str]:
        """Those that `scope_of` looks up."""
        sources = [postings.source_term(self.source)] if self.source else []
        return [*map(postings.kind_term, self.kinds), *sources]

    def during(self, tx: Tx, start: date | None, end: date | None) -> Self:
        """Each bound is a time, or a day that counts whole."""

        def moment(bound: date | None, days_later: int) -> datetime | None:
            if isinstance(bound, datetime):
                return clock.aware(bound, zone_of(tx))
            return start_of(tx, bound + timedelta(days_later)) if bound else None

        since, until = moment(start, 0), moment(end, 1)
        if since and until and since > until:
            raise InvalidError("`start` is after `end`. Swap them, or leave one out.")
        return replace(self, start=since, end=until)


def conditions(tx: Tx, query: Query) -> list[Any]:
    """For the events that pass the filters and hold every word of the text."""
    found = _of_people_and_thread(tx, query)
    if query.text.strip():
        found.append(_among(holding(tx, query.text)))
    if query.kinds:
        found.append(col(Event.kind).in_(query.kinds))
    if query.source:
        found.append(Event.source_label == stream.source_label(tx, query.source))
    if query.start:
        found.append(Event.occurred_at >= query.start)
    if query.end:
        found.append(Event.occurred_at < query.end)
    return found


def scope_of(tx: Tx, query: Query, index: Postings) -> Mask:
    """The passages that pass the filters."""
    scope = np.ones(index.size, bool)
    if query.kinds:
        scope &= index.mask(map(postings.kind_term, query.kinds))
    if query.source:
        scope &= index.mask([postings.source_term(query.source)])
    if query.start or query.end:
        scope &= between(tx, query.start, query.end, index.size)
    if narrowing := _of_people_and_thread(tx, query):
        scope &= passages_of(tx, tx.exec(select(Event.id).where(*narrowing)).all(), index.size)
    return scope


def between(tx: Tx, start: datetime | None, end: datetime | None, size: int) -> Mask:
    condition = "occurred_at >= %s::timestamptz AND occurred_at < %s::timestamptz"
    return _mask(tx, size, condition, start or "-infinity", end or "infinity")


def passages_of(tx: Tx, event_ids: Sequence[UUID], size: int) -> Mask:
    return _mask(tx, size, "event_id = ANY(%s::uuid[])", array(map(str, event_ids)))


def holding(tx: Tx, words: str) -> list[UUID]:
    """The events that hold all of the words, or all of those on one side of an OR."""
    choices = [terms for part in _OR.split(words) if (terms := _required(part))]
    index = postings.fetch(tx, [postings.CONTINUES, *(term for each in choices for term in each)])
    if index is None:
        return []
    firsts, found = index.firsts(), set[int]()
    for terms in choices:
        holders = (set(firsts[index.entries[term]["number"]].tolist()) for term in terms)
        found |= set.intersection(*holders)
    rows = tx.sql("SELECT event_id FROM passages WHERE number = ANY(%s::integer[])", array(found))
    return list(rows.scalars())


def _required(words: str) -> set[str]:
    """Without the terms that join neighbouring words, which would ask for a phrase."""
    return {t.term for t in query_tokens(words) if len(words[t.start : t.end].split()) == 1}


def _of_people_and_thread(tx: Tx, query: Query) -> list[Any]:
    found = [_in_thread(tx, query.thread)] if query.thread else []
    for name, is_recipient_too in ((query.author, False), (query.person, True)):
        if name and name.strip():
            found.append(_among(_of_party(tx, name, is_recipient_too)))
    return found


def _of_party(tx: Tx, names: str, is_recipient_too: bool) -> list[UUID]:
    """Parties are sealed, so the index narrows down which are opened and compared."""
    choices = [name.strip().casefold() for name in _OR.split(names)]
    verdicts: dict[str, bool] = {}

    def is_named(party: str) -> bool:
        if party not in verdicts:
            verdicts[party] = any(_names(name, party.casefold()) for name in choices)
        return verdicts[party]

    query = select(Event.id, Event.author, Event.recipients).where(_among(holding(tx, names)))
    return [
        event_id
        for event_id, author, recipients in tx.exec(query)
        if is_named(author or "") or (is_recipient_too and any(map(is_named, recipients or ())))
    ]


def _names(name: str, party: str) -> bool:
    if address := re.search(r"[^\s<]+@[^\s>]+", name):
        return bool(re.search(rf"(?<![^\s<]){re.escape(address[0])}(?![^\s>])", party))
    return bool(terms := _required(name)) and terms <= set(bag_of_terms(party))


def _in_thread(tx: Tx, thread: str) -> Any:
    with suppress(ValueError):
        named = select(Event.id, Event.thread_label).where(Event.id == UUID(thread))
        if found := tx.exec(named).first():
            return Event.thread_label == found[1] if found[1] else Event.id == found[0]
    sources = tx.exec(select(Event.source).distinct(col(Event.source_label)))
    return col(Event.thread_label).in_([stream.label_of_thread(tx, s, thread) for s in sources])


def _among(event_ids: Sequence[UUID]) -> Any:
    return col(Event.id) == any_(literal(event_ids, ARRAY(Uuid)))


def _mask(tx: Tx, size: int, condition: str, *values: object) -> Mask:
    packed = tx.sql(
        f"SELECT string_agg(int4send(number), '') FROM passages WHERE {condition}", *values
    ).scalar_one()
    numbers = np.frombuffer(packed or b"", ">i4")
    mask = np.zeros(size, bool)
    mask[numbers[numbers < size]] = True
    return mask
