"""Chooses the items that answer a question: each story once, and how it went on."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from uuid import UUID

from lifeloom.core.accounts.users import wall_time
from lifeloom.core.app import Tx
from lifeloom.core.paging import Paging
from lifeloom.features.lookup.entries import Entry, excerpt, source_of
from lifeloom.features.lookup.sequels import sequels
from lifeloom.services.search.filters import Query
from lifeloom.services.search.query import Hit, search
from lifeloom.services.search.terms import tokens

DEPTH = 40  # hits that are looked at, since many may be alike
ALIKE = 0.5  # of the words of two items from one sender
AS_GOOD = 1.5  # a newer copy that scores within this of the best is shown in its place
ROUTINE = 3  # items that are alike
NAMED = 2  # of those that are alike
WHOLE = 3  # the best matches come with their sequels, even beyond the room


@dataclass(frozen=True)
class Match:
    hit: Hit
    alike: list[Hit]  # left out


def best(tx: Tx, queries: Sequence[Query]) -> list[Match]:
    """The queries' hits in turn, each story once. A sender's routine items take one early place."""
    ranks = zip_longest(*(search(tx, each, Paging(limit=DEPTH)).items for each in queries))
    hits: dict[UUID, Hit] = {}
    for hit in filter(None, chain.from_iterable(ranks)):
        hits.setdefault(hit.event_id, hit)
    words = {event_id: _wording(f"{hit.title}\n{hit.passage}") for event_id, hit in hits.items()}

    def are_alike(one: Hit, other: Hit) -> bool:
        ours, theirs = words[one.event_id], words[other.event_id]
        is_copy = _sender(one) == _sender(other) and len(ours & theirs) > ALIKE * len(ours | theirs)
        return is_copy and one.kind != "appointment"  # each is an occasion of its own

    groups: list[list[Hit]] = []
    for hit in hits.values():
        if group := next((each for each in groups if are_alike(each[0], hit)), None):
            group.append(hit)
        else:
            groups.append([hit])
    asked = _wording(" ".join(query.text for query in queries))
    early, late, routine = list[Match](), list[Match](), set[object]()
    for group in groups:
        wanted, least = asked & words[group[0].event_id], group[0].score - AS_GOOD
        able = (each for each in group if each.score >= least and wanted <= words[each.event_id])
        newest = max(able, key=lambda each: each.occurred_at)
        is_routine = len(group) >= ROUTINE
        is_late = (is_routine and _sender(newest) in routine) or (newest.is_advert and bool(early))
        (late if is_late else early).append(Match(newest, [e for e in group if e is not newest]))
        routine.update([_sender(newest)] * is_routine)
    return early + late


def shown(tx: Tx, matches: Sequence[Match], words: str, size: int, room: int) -> list[Entry]:
    """As many excerpts of `size` bytes as fit the room. None comes without its sequels."""
    entries: dict[UUID, Entry] = {}
    for place, match in enumerate(matches):
        own = _with_its_like(tx, match, words, size)
        if entries and own.source.event_id not in entries and len(own.text.encode()) > room:
            break
        later = (excerpt(tx, item, words, size, tie) for item, tie in sequels(tx, match.hit))
        new = {e.source.event_id: e for e in (own, *later) if e.source.event_id not in entries}
        room -= sum(len(each.text.encode()) for each in new.values())
        if room < 0 and place >= WHOLE:
            break
        entries |= new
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


def _sender(hit: Hit) -> object:
    return hit.kind, hit.author


def _wording(text: str) -> set[str]:
    return {token.term for token in tokens(text) if token.kind in ("word", "pair")}
