"""Chooses the items that answer a question: each story once, and how it went on."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from uuid import UUID

from lifeloom.core.accounts.users import wall_time
from lifeloom.core.app import Tx
from lifeloom.core.paging import Paging
from lifeloom.features.lookup.entries import Entry, excerpt, source_of
from lifeloom.services.search.filters import Query
from lifeloom.services.search.query import Hit, search
from lifeloom.services.search.terms import tokens
from lifeloom.services.search.ties import tied

DEPTH = 40  # hits that are looked at, since many may be alike
ALIKE = 0.7  # of two items' words
NAMED = 3  # of those that are alike
FOLLOWED = 3  # of the best matches, later news is looked for
SEQUELS = 2  # of each, the latest


@dataclass(frozen=True)
class Match:
    hit: Hit
    alike: list[Hit]  # ranked lower, and left out


def best(tx: Tx, queries: Sequence[Query]) -> list[Match]:
    """The queries' hits in turn, without those that only repeat a better one."""
    ranks = zip_longest(*(search(tx, each, Paging(limit=DEPTH)).items for each in queries))
    hits: dict[UUID, Hit] = {}
    for hit in filter(None, chain.from_iterable(ranks)):
        hits.setdefault(hit.event_id, hit)
    found: list[tuple[set[str], Match]] = []
    for hit in hits.values():
        words = _wording(hit)
        for others, match in found:
            is_same_sender = (match.hit.kind, match.hit.author) == (hit.kind, hit.author)
            is_alike = len(words & others) > ALIKE * len(words | others)
            if is_same_sender and is_alike and hit.kind != "appointment":  # each is its own
                match.alike.append(hit)
                break
        else:
            found.append((words, Match(hit, [])))
    return [match for _, match in found]


def shown(tx: Tx, matches: Sequence[Match], words: str, size: int, room: int) -> list[Entry]:
    """As many excerpts of `size` bytes as fit the room. Later news of the best comes on top."""
    entries: dict[UUID, Entry] = {}
    for place, match in enumerate(matches):
        hit = match.hit
        if hit.event_id not in entries:
            entry = _with_its_like(tx, match, words, size)
            if (room := room - len(entry.text.encode())) < 0 and entries:
                break
            entries[hit.event_id] = entry
        if place < FOLLOWED and not hit.is_advert:
            text = f"{hit.title}\n{hit.passage}"
            for event, tie in tied(tx, hit.event_id, text, SEQUELS, after=hit.occurred_at):
                entries.setdefault(event.id, excerpt(tx, event, words, size, f"later, same {tie}"))
    return list(entries.values())


def _with_its_like(tx: Tx, match: Match, words: str, size: int) -> Entry:
    """The latest of those that were left out are named, so that they can be read."""
    named = sorted(match.alike, key=lambda hit: hit.occurred_at, reverse=True)[:NAMED]
    if match.hit.is_advert or not named:
        return excerpt(tx, match.hit, words, size)
    days = [f"{source_of(hit).mark} {wall_time(tx, hit.occurred_at):%F}" for hit in named]
    remark = f"much like {' '.join(days)}{' and more' * (len(match.alike) > NAMED)}"
    entry = excerpt(tx, match.hit, words, size, remark)
    return entry._replace(mentioned=[source_of(hit) for hit in named])


def _wording(hit: Hit) -> set[str]:
    return {t.term for t in tokens(f"{hit.title}\n{hit.passage}") if t.kind in ("word", "pair")}
