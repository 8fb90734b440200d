"""Sums of a day's samples by slot of time, which can be joined without counting any twice."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self


class Stretch(NamedTuple):
    """What one file holds of a slot."""

    slot: int
    first: int  # the seconds since midnight of its first and last sample
    last: int
    samples: int
    total: float


class Slots:
    __slots__ = ("_firsts", "_lasts", "counts", "sums")

    def __init__(self, slots: int) -> None:
        self.sums, self.counts = array("d", [0]) * slots, array("I", [0]) * slots
        self._firsts, self._lasts = array("I", [86_400]) * slots, array("I", [0]) * slots

    def add(self, slot: int, second: int, value: float, samples: int = 1) -> None:
        self.sums[slot] += value
        self.counts[slot] += samples
        if second < self._firsts[slot]:
            self._firsts[slot] = second
        if second > self._lasts[slot]:
            self._lasts[slot] = second

    def stretches(self) -> list[tuple[int, int, int, int, float]]:
        return [
            (slot, self._firsts[slot], self._lasts[slot], samples, round(self.sums[slot], 6))
            for slot, samples in enumerate(self.counts)
            if samples
        ]

    @classmethod
    def joined(cls, slots: int, stretches: Iterable[Sequence[float]], *, is_total: bool) -> Self:
        """Stretches that follow each other add up. Of two that overlap, the fuller counts.

        Of two that are as full, it is the larger total, or else the one that is given later.
        """

        def fullness(stretch: Stretch) -> float:
            return stretch.total if is_total else stretch.samples

        kept = defaultdict[int, list[Stretch]](list)
        for each in sorted(map(Stretch._make, stretches), key=lambda stretch: stretch.first):
            earlier = kept[each.slot]
            if not earlier or each.first > earlier[-1].last:
                earlier.append(each)
            elif fullness(each) >= fullness(earlier[-1]):
                earlier[-1] = each
        joined = cls(slots)
        for each in (stretch for of_slot in kept.values() for stretch in of_slot):
            joined.add(each.slot, each.first, each.total, each.samples)
        return joined
