"""Decides which sightings are one payment.

The result depends only on the set of sightings, so the order in which they came does not matter.
Links are made from the strongest to the weakest, and only where no rival is as strong.
"""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from lifeloom.features.ledger import foreign, runs
from lifeloom.features.ledger.similarity import (
    DAY,
    POSTING_DAYS,
    Group,
    Link,
    Links,
    Seen,
    are_distinct,
    chains,
    likeness,
    link_of,
)

MAX_RIVALS = 25  # looked at on each side, in each origin

type Payment = list[Seen]
type Answers = Callable[[str], bool | None]  # by likeness: did the user say that they are one?
type Lead = tuple[Link, Group, Group]


class Doubt(NamedTuple):
    """Two payments that may be one. Until the user says, only one of them counts."""

    doubled: Seen
    counted: Seen
    likeness: str


def match(
    evidence: Sequence[Seen], answers: Answers = lambda _: None
) -> tuple[list[Payment], list[Doubt]]:
    if len({each.sighting.origin for each in evidence}) == 1:
        own = list(_units(evidence))
        return _Payments(own).all() if any(each.bond for each in evidence) else own, []
    found, apart, leads = list[Payment](), list[Payment](), list[Lead]()
    alike = defaultdict[object, list[Payment]](list)
    for unit in _units(evidence):
        if any(map(_may_join, unit)):
            alike[unit[0].sighting.flow, unit[0].sighting.currency].append(unit)
        else:
            apart.append(unit)
    for units in alike.values():
        if len({unit[0].sighting.origin for unit in units}) == 1:
            found += units
            continue
        groups, links = _of_one_amount([Group(unit) for unit in units])
        found += [group.members for group in groups]
        leads += _in_order(links)
    payments, links = _Payments(found + apart), foreign.links(found)
    while pairs := _clear_pairs(links):
        for one, other in pairs:
            payments.join(one.members[0], other.members[0])
        links = _without(links, {group for pair in pairs for group in pair})
    doubts = _doubts(payments, leads + _in_order(links), answers)
    return payments.all(), doubts


def _may_join(seen: Seen) -> bool:
    return bool(seen.verdict) or seen.sighting.standing in ("sure", "undone")


def _units(evidence: Sequence[Seen]) -> Iterable[Payment]:
    """Repeats of one sighting belong together, and so does what the user put together.

    Where that has several amounts, or several rows of one file, another source would show each of
    them. So each is matched by itself, and they are put together afterwards.
    """
    repeats = defaultdict[int, Payment](list)
    for each in evidence:
        repeats[each.identity].append(each)
    if not (bonds := {each.identity: each.bond for each in evidence if each.bond}):
        return repeats.values()
    parts, met = defaultdict[object, Payment](list), Counter[object]()
    for identity, bond in sorted(bonds.items()):
        unit = repeats.pop(identity)
        lead = unit[0].sighting
        amount = bond, lead.flow, lead.currency
        met[amount, lead.origin] += 1
        parts[amount, met[amount, lead.origin]] += unit
    return [*repeats.values(), *parts.values()]


class _Payments:
    """Payments that can be joined. Those that the user bonded are joined from the start."""

    def __init__(self, payments: Iterable[Payment]) -> None:
        self._of = {each: payment for payment in payments for each in payment}
        first: dict[object, Seen] = {}
        for each in [each for each in self._of if each.bond]:
            self.join(first.setdefault(each.bond, each), each)

    def of(self, seen: Seen) -> Payment:
        return self._of[seen]

    def join(self, one: Seen, other: Seen) -> None:
        if self._of[one] is not self._of[other]:
            both = self._of[one] + self._of[other]
            self._of |= dict.fromkeys(both, both)

    def all(self) -> list[Payment]:
        return [payment for each, payment in self._of.items() if each is payment[0]]


def _of_one_amount(groups: list[Group]) -> tuple[list[Group], Links]:
    """What the user removed takes only what no other payment does, and is nobody's rival."""
    kept, links = _joined([group for group in groups if not group.is_removed], link_of)
    if removed := [group for group in groups if group.is_removed]:
        kept, _ = _joined(
            kept + removed, lambda a, b: link_of(a, b) if a.is_removed != b.is_removed else None
        )
    return kept, links


def _joined(
    groups: list[Group], judge: Callable[[Group, Group], Link | None]
) -> tuple[list[Group], Links]:
    while True:
        links = _links(groups, judge)
        pairs = (
            _clear_pairs(links, Link.HOUR)
            or runs.in_order(links)
            or _clear_pairs(links)
            or _identical_rows(links)
        )
        if not pairs:
            return groups, links
        gone = {group for pair in pairs for group in pair}
        groups = [group for group in groups if group not in gone]
        groups += [Group(one.members + other.members) for one, other in pairs]


def _clear_pairs(links: Links, weakest: Link = Link.DAYS) -> list[tuple[Group, Group]]:
    """The strongest links whose every rival could be the same payment too."""

    def is_clear(one: Group, other: Group, link: Link) -> bool:
        return all(
            links[other].get(rival, Link.DOUBTFUL) <= Link.DAYS
            for rival, strength in links[one].items()
            if rival is not other
            and (strength <= link or (strength is Link.NEAR_MISS and link is not Link.MOMENT))
        )

    pairs, taken = [], set[Group]()
    for link, one, other in _in_order(links, weakest):
        if link > weakest:
            break
        is_free = taken.isdisjoint((one, other))
        if is_free and is_clear(one, other, link) and is_clear(other, one, link):
            pairs.append((one, other))
            taken |= {one, other}
            weakest = link
    return pairs


def _identical_rows(links: Links) -> list[tuple[Group, Group]]:
    """Two fares in one day, and two rows alike with no time: either pairing is right."""
    alike, pairs = defaultdict[object, list[Group]](list), list[tuple[Group, Group]]()
    for group in sorted(links, key=lambda group: (group.origin, group.place)):
        if group.timing in ("day", "posted") and len(group.origins) == 1:
            alike[group.origin, group.day, group.words, frozenset(group.cards)].append(group)
    taken = set[Group]()
    for rows in alike.values():
        paid = [group for group, link in links[rows[0]].items() if link <= Link.DAY]
        is_complete = len(paid) == len(rows) and all(each.timing == "exact" for each in paid)
        is_same_account = all(each.has_bank_row for each in (rows[0], *paid))
        if (
            len(rows) > 1
            and (is_complete or is_same_account)
            and taken.isdisjoint(rows + paid)
            and all(
                {other for other, link in links[group].items() if link <= Link.DAY} == set(rows)
                for group in paid
            )
        ):
            rows.sort(key=lambda row: min(row.ids))  # as the file lists them
            pairs += zip(rows, sorted(paid, key=lambda group: group.place), strict=False)
            taken.update(rows + paid)
    return pairs


def _doubts(payments: _Payments, leads: list[Lead], answers: Answers) -> list[Doubt]:
    """Takes the likeliest leads as true. Those that the user has answered for are no doubt."""
    supposed = _Payments(payments.all()) if leads else payments
    doubled: dict[Seen, Doubt] = {}
    for link, one, other in sorted(leads, key=_rank):
        a, b = one.members[0], other.members[0]
        sides = Group(supposed.of(a)), Group(supposed.of(b))
        if are_distinct(*sides) or any(side.is_removed for side in sides):
            continue
        like, is_weak = likeness(one, other, link), link > Link.DAYS
        if (answer := answers(like)) is False and is_weak:
            continue
        heads = [next(e for e in side.members if e not in doubled) for side in sides]
        better, lesser = sorted(heads, key=lambda head: Group(payments.of(head)).standing)
        supposed.join(a, b)
        if answer and doubled.keys().isdisjoint((a, b)):
            payments.join(a, b)
        else:
            doubled |= dict.fromkeys(payments.of(lesser), Doubt(lesser, better, like))
    return list(dict.fromkeys(doubled.values()))


def _rank(lead: Lead) -> tuple[object, ...]:
    return lead[0], lead[1].place, lead[2].place


def _in_order(links: Links, weakest: Link = Link.DOUBTFUL) -> list[Lead]:
    found = [
        (link, one, other)
        for one, linked in links.items()
        for other, link in linked.items()
        if link <= weakest and one.place < other.place
    ]
    return sorted(found, key=_rank)


def _without(links: Links, gone: set[Group]) -> Links:
    return {
        one: {other: link for other, link in linked.items() if other not in gone}
        for one, linked in links.items()
        if one not in gone
    }


def _links(groups: list[Group], judge: Callable[[Group, Group], Link | None]) -> Links:
    links: Links = defaultdict(dict)
    for one, other in _neighbours(groups):
        if link := judge(one, other):
            links[one][other] = links[other][one] = link
    for chain in chains(links):
        _allow_for_late_posting(chain)
    return links


def _neighbours(groups: list[Group]) -> Iterator[tuple[Group, Group]]:
    by_origin = defaultdict[str, list[Group]](list)
    for group in sorted(groups, key=lambda group: group.place):
        by_origin[group.origin].append(group)
    for ones, others in combinations((by_origin[origin] for origin in sorted(by_origin)), 2):
        for one in ones:
            start, middle, end = (
                bisect_left(others, one.time + days * DAY, key=lambda group: group.time)
                for days in (-POSTING_DAYS - 1, 0, POSTING_DAYS + 1)
            )
            for other in others[max(start, middle - MAX_RIVALS) : min(end, middle + MAX_RIVALS)]:
                yield one, other


def _allow_for_late_posting(links: Links) -> None:
    """Where a bank is seen to post late, a row of the same day is no likelier than a later one."""
    late = set[str]()
    for group, linked in links.items():
        rows = [(row.origin, link) for row, link in linked.items() if row.timing == "posted"]
        if group.timing != "posted":
            on_time = {origin for origin, link in rows if link <= Link.DAY}
            late |= {origin for origin, link in rows if link <= Link.DAYS} - on_time
    for row in [each for each in links if each.timing == "posted" and each.origin in late]:
        for group, link in links[row].items():
            if link in (Link.DAY_AND_NAME, Link.DAY):
                links[row][group] = links[group][row] = Link(link + 2)
