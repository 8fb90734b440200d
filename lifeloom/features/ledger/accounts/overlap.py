"""Compares a statement's rows with an account's, on the days that both cover."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from lifeloom.features.ledger.sighting import Sighting
from lifeloom.features.ledger.similarity import POSTING_DAYS


@dataclass(frozen=True)
class Overlap:
    shared: int = 0
    differing: int = 0  # rows that only one of the two has

    @property
    def agrees(self) -> bool:
        """A few may differ: a later export has what was still pending."""
        return self.shared >= max(1, 5 * self.differing)


def compare(ours: Sequence[Sighting], theirs: Sequence[Sighting], days: set[date]) -> Overlap:
    """An export may end within a day, so a row that is missing at the edges proves nothing.
    Another format may give the day of posting, so its rows may lie some days off."""
    waiting = defaultdict[tuple[int, str], list[Sighting]](list)
    for each in {(e.origin, e.identity): e for e in theirs}.values():
        waiting[each.flow, each.currency].append(each)
    left, shared = list(ours), 0
    for reach in (-1, 0, POSTING_DAYS):
        left, rows = [], left
        for row in rows:
            rivals = waiting[row.flow, row.currency]
            twin = next((each for each in rivals if _is_near(row, each, reach)), None)
            if twin:
                rivals.remove(twin)
                shared += 1
            else:
                left.append(row)
    inner = days - {min(days), max(days)} if days else days
    unmatched = [*left, *(each for rivals in waiting.values() for each in rivals)]
    return Overlap(shared, sum(each.day in inner for each in unmatched))


def _is_near(one: Sighting, other: Sighting, reach: int) -> bool:
    """With a reach below zero, only the very same row is."""
    reach = min(reach, 0) if one.origin == other.origin else reach
    return one.identity == other.identity or abs((one.day - other.day).days) <= reach
