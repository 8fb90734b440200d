"""Finds the stored evidence that a change can affect.

Amounts are sealed and have no keyed label, which would show the payments that cost the same. So
the days around a sighting are opened, and then the days around whatever it could be matched with.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import date
from uuid import UUID

from pydantic_core import from_json

from lifeloom.core.app import Tx
from lifeloom.features.ledger import foreign
from lifeloom.features.ledger.sighting import Sighting
from lifeloom.features.ledger.similarity import POSTING_DAYS, Seen

_EVIDENCE = "id, event_id, identity, sighting, entry_id, verdict, bond, apart"


def _evidence(tx: Tx, condition: str, values: Iterable[object]) -> list[Seen]:
    if not (wanted := list(values)):
        return []
    query = f"SELECT {_EVIDENCE} FROM ledger_evidence WHERE {condition} ORDER BY id"
    unseal = tx.app.keyring.open
    return [
        Seen(row[0], row[1], row[2], Sighting.unpacked(from_json(unseal(row[3]))), *row[4:])
        for row in tx.driver().execute(query, [wanted], binary=True).fetchall()
    ]


def evidence_of(tx: Tx, entry_ids: Iterable[UUID]) -> list[Seen]:
    return _evidence(tx, "entry_id = ANY(%b)", entry_ids)


def evidence_by_entry(tx: Tx, entry_ids: Iterable[UUID]) -> dict[UUID | None, list[Seen]]:
    found = defaultdict[UUID | None, list[Seen]](list)
    for seen in evidence_of(tx, entry_ids):
        found[seen.entry_id].append(seen)
    return found


def evidence_from(tx: Tx, event_ids: Iterable[UUID]) -> list[Seen]:
    return _evidence(tx, "event_id = ANY(%b)", event_ids)


def evidence_on(tx: Tx, days: Iterable[date]) -> list[Seen]:
    return _evidence(tx, "day = ANY(%b)", days)


def days_of(tx: Tx, entry_ids: Collection[UUID]) -> set[date]:
    query = "SELECT DISTINCT day FROM ledger_entries WHERE id = ANY(%b)"
    return set(tx.sql(query, list(entry_ids)).scalars()) if entry_ids else set()


def around(tx: Tx, entry_ids: Collection[UUID], new: Sequence[Seen]) -> list[Seen]:
    """All evidence of these entries, and of those that they or the `new` reach by any chain."""
    days, own = _Days(tx), evidence_of(tx, entry_ids)
    repeats = "SELECT DISTINCT entry_id FROM ledger_evidence WHERE identity = ANY(%b::bigint[])"
    reached = set(tx.sql(repeats, [each.identity for each in new]).scalars())
    # A rival of these entries may have been deleted, and may have had rivals of their origin.
    reached |= days.take_entries(own, 2 * POSTING_DAYS, same_origin=True)
    reached |= days.take_entries(new, POSTING_DAYS)
    found, done = own, set(entry_ids)
    while more := evidence_of(tx, reached - done):
        found, done = found + more, done | reached
        reached = days.take_entries(more, POSTING_DAYS)
    return sorted(found, key=lambda each: each.id)


class _Days:
    """The evidence of the days that have been opened, until it is taken."""

    def __init__(self, tx: Tx) -> None:
        self._tx, self._opened, self._rounds = tx, set[int](), 0
        # By signed amount, then by day, then by origin.
        self._left = defaultdict[int, dict[int, dict[str, list[Seen]]]](dict)
        # By currency and whether it is a statement's, then by day.
        self._prices = defaultdict[tuple[str, bool], dict[int, list[Seen]]](dict)
        self._taken = set[Seen]()

    def take_entries(
        self, evidence: Iterable[Seen], reach: int, *, same_origin: bool = False
    ) -> set[UUID]:
        """The entries with evidence of the same price within `reach` days, and so on from it."""
        sightings, taken = [each.sighting for each in evidence], set[UUID]()
        while sightings:
            self._open({each.day.toordinal() for each in sightings}, reach)
            rivals = [r for s in sightings for r in self._take(s, reach, same_origin)]
            rivals += [r for s in sightings for r in self._take_foreign(s, reach)]
            taken |= {each.entry_id for each in rivals if each.entry_id}
            sightings, reach, same_origin = [e.sighting for e in rivals], POSTING_DAYS, False
        return taken

    def _take(self, sighting: Sighting, reach: int, same_origin: bool) -> Iterator[Seen]:
        if days := self._left.get(sighting.flow):
            middle = sighting.day.toordinal()
            for origins in filter(None, map(days.get, range(middle - reach, middle + reach + 1))):
                for origin in [each for each in origins if same_origin or each != sighting.origin]:
                    yield from origins.pop(origin)

    def _take_foreign(self, sighting: Sighting, reach: int) -> Iterator[Seen]:
        for (currency, is_row), days in self._prices.items():
            if currency == sighting.currency or (is_row and sighting.channel == "statement"):
                continue
            middle = sighting.day.toordinal()
            for day in range(middle - reach, middle + reach + 1):
                for each in days.get(day, ()):
                    if each not in self._taken and foreign.may_be_one(sighting, each.sighting):
                        self._taken.add(each)
                        yield each

    def _open(self, middles: set[int], reach: int) -> None:
        if _within(middles, reach) <= self._opened:
            return
        # A chain that goes on, such as a daily fare's, is followed in ever longer strides.
        wanted = _within(middles, reach << min(self._rounds // 2, 5)) - self._opened
        self._opened, self._rounds = self._opened | wanted, self._rounds + 1
        for each in evidence_on(self._tx, map(date.fromordinal, wanted)):
            sighting = each.sighting
            origins = self._left[sighting.flow].setdefault(sighting.day.toordinal(), {})
            origins.setdefault(sighting.origin, []).append(each)
            days = self._prices[sighting.currency, sighting.channel == "statement"]
            days.setdefault(sighting.day.toordinal(), []).append(each)


def _within(middles: set[int], reach: int) -> set[int]:
    return {day for middle in middles for day in range(middle - reach, middle + reach + 1)}
