"""Decides which sightings are one payment.

The result depends only on the set of sightings, so the order in which they came does not matter.
Links are made from the strongest to the weakest, and only where no rival is as strong.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations

from lifeloom.features.ledger.similarity import DAY, POSTING_DAYS, Group, Link, Seen, link_of

MAX_RIVALS = 25  # looked at on each side, in each origin

type Links = dict[Group, dict[Group, Link]]
type Doubt = tuple[list[Seen], list[Seen]]


def match(evidence: Sequence[Seen]) -> tuple[list[list[Seen]], list[Doubt]]:
    """The payments, and the pairs of them that may be one."""
    if len({each.sighting.origin for each in evidence}) == 1:
        return list(_units(evidence)), []
    payments, doubts = list[list[Seen]](), list[Doubt]()
    alike = defaultdict[object, list[list[Seen]]](list)
    for unit in _units(evidence):
        if all(map(_may_join, unit)):
            lead = unit[0].sighting
            alike[lead.amount, lead.currency, lead.direction].append(unit)
        else:
            payments.append(unit)
    for units in alike.values():
        if len({unit[0].sighting.origin for unit in units}) == 1:
            payments += units
            continue
        groups, links = _joined([Group(unit) for unit in units])
        payments += [group.members for group in groups]
        doubts += _doubts(links)
    return payments, doubts


def _may_join(seen: Seen) -> bool:
    if seen.verdict:
        return seen.verdict == "confirmed"
    return seen.sighting.standing in ("sure", "undone")


def _units(evidence: Sequence[Seen]) -> Iterable[list[Seen]]:
    """Repeats of one sighting belong together, and so does what the user put together."""
    bonds = {each.identity: each.bond for each in evidence if each.bond}
    units = defaultdict[object, list[Seen]](list)
    for each in evidence:
        units[bonds.get(each.identity, each.identity)].append(each)
    return units.values()


def _joined(groups: list[Group]) -> tuple[list[Group], Links]:
    links = _links(groups)
    while pairs := _clear_pairs(links) or _identical_rows(links):
        gone = {group for pair in pairs for group in pair}
        groups = [group for group in groups if group not in gone]
        groups += [Group(one.members + other.members) for one, other in pairs]
        links = _links(groups)
    return groups, links


def _clear_pairs(links: Links) -> list[tuple[Group, Group]]:
    """The strongest links whose every rival could be the same payment too."""

    def is_clear(one: Group, other: Group, link: Link) -> bool:
        return all(
            links[other].get(rival, Link.DOUBTFUL) <= Link.DAYS
            for rival, strength in links[one].items()
            if rival is not other
            and (strength <= link or (strength is Link.NEAR_MISS and link is not Link.MOMENT))
        )

    pairs, taken, strongest = [], set[Group](), Link.DAYS
    for link, one, other in _in_order(links):
        if link > strongest:
            break
        is_free = taken.isdisjoint((one, other))
        if is_free and is_clear(one, other, link) and is_clear(other, one, link):
            pairs.append((one, other))
            taken |= {one, other}
            strongest = link
    return pairs


def _identical_rows(links: Links) -> list[tuple[Group, Group]]:
    """Two fares in one day, and two rows alike with no time: either pairing is right."""
    alike, pairs = defaultdict[object, list[Group]](list), list[tuple[Group, Group]]()
    for group in links:
        if group.timing in ("day", "posted") and len(group.origins) == 1:
            alike[group.origin, group.day, group.words, frozenset(group.cards)].append(group)
    for rows in alike.values():
        paid = [group for group, link in links[rows[0]].items() if link <= Link.DAY]
        if (
            len(rows) > 1
            and len(paid) == len(rows)
            and all(
                {other for other, link in links[group].items() if link <= Link.DAY} == set(rows)
                and group.timing == "exact"
                for group in paid
            )
        ):
            rows.sort(key=lambda row: min(row.ids))  # as the file lists them
            pairs += zip(rows, sorted(paid, key=lambda group: group.place), strict=True)
    return pairs


def _doubts(links: Links) -> Iterator[Doubt]:
    """One question at a time for each payment: its answer may settle the rest."""
    asked = set[Group]()
    for _, one, other in _in_order(links):
        if asked.isdisjoint((one, other)):
            asked |= {one, other}
            yield other.members, one.members


def _in_order(links: Links) -> list[tuple[Link, Group, Group]]:
    found = [(link, a, b) for a in links for b, link in links[a].items() if a.place < b.place]
    return sorted(found, key=lambda each: (each[0], each[1].place, each[2].place))


def _links(groups: list[Group]) -> Links:
    links: Links = defaultdict(dict)
    for one, other in _neighbours(groups):
        if link := link_of(one, other):
            links[one][other] = links[other][one] = link
    for chain in _chains(links):
        _allow_for_late_posting(chain)
    return links


def _chains(links: Links) -> Iterator[Links]:
    """Each is judged alone, so that the result does not depend on what else was loaded."""
    left = set(links)
    while left:
        chain = [left.pop()]
        for group in chain:
            chain += (more := left.intersection(links[group]))
            left -= more
        yield {group: links[group] for group in chain}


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
