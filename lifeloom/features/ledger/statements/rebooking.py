"""A file that is read anew keeps its evidence, row by row, and with it the user's corrections."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from uuid import UUID

from lifeloom.core.app import Tx
from lifeloom.features.ledger import booking
from lifeloom.features.ledger.accounts.moving import rewrite
from lifeloom.features.ledger.nearby import evidence_from
from lifeloom.features.ledger.sighting import Sighting
from lifeloom.features.ledger.similarity import Seen


def _date(row: Sighting) -> object:
    """The same whether the day or the month comes first."""
    return row.day.year, frozenset((row.day.day, row.day.month))


# Another reading changes some of a row's date, amount and name. It is known by what is left.
_LIKENESSES: list[Callable[[Sighting], object]] = [
    lambda row: (_date(row), row.amount, row.merchant),
    lambda row: (_date(row), row.amount),
    lambda row: (_date(row), row.merchant),
    lambda row: (row.amount, row.merchant),
    _date,
]


def carry_over(tx: Tx, event_ids: Sequence[UUID], new: Sequence[Seen]) -> None:
    """Turn the evidence of these events into the `new` that comes from the same rows."""
    changed = [
        replace(old, event_id=now.event_id, identity=now.identity, sighting=now.sighting)
        for old, now in _pairs(evidence_from(tx, event_ids), new)
        if (old.event_id, old.identity) != (now.event_id, now.identity)
        or old.sighting.packed() != now.sighting.packed()
    ]
    if entry_ids := rewrite(tx, changed):
        booking.regroup(tx, entry_ids)


def _pairs(old: Sequence[Seen], new: Sequence[Seen]) -> Iterator[tuple[Seen, Seen]]:
    by_identity = {each.identity: each for each in new}
    yield from ((e, by_identity[e.identity]) for e in old if e.identity in by_identity)
    kept = {each.identity for each in old}
    sides = (
        [e for e in old if e.identity not in by_identity],
        [e for e in new if e.identity not in kept],
    )
    for likeness in _LIKENESSES:
        groups = defaultdict[object, tuple[list[Seen], list[Seen]]](lambda: ([], []))
        for side, evidence in enumerate(sides):
            for each in evidence:
                groups[likeness(each.sighting)][side].append(each)
        sides = [], []
        for before, after in groups.values():
            if len(before) == len(after):
                yield from zip(before, after, strict=True)
            else:
                sides[0].extend(before)
                sides[1].extend(after)
