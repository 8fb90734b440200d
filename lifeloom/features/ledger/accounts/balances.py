"""Reconciles an account: its payments must lead from each stated balance to the next."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from itertools import accumulate, pairwise
from typing import Literal

from pydantic_core import from_json

from lifeloom.core.app import Tx
from lifeloom.features.ledger.accounts.models import Account
from lifeloom.features.ledger.accounts.parts import Part
from lifeloom.features.ledger.figures import Figures
from lifeloom.features.ledger.money import exact
from lifeloom.features.ledger.sighting import Sighting

MISSING_DAYS = 28  # a shorter time between two statements may just have had no payments
_DAY = timedelta(days=1)
_BOOKED = """
    SELECT e.id, CASE WHEN e.edits IS NOT NULL THEN e.figures END, e.edits, array_agg(s.sighting)
    FROM ledger_evidence s JOIN ledger_entries own ON own.id = s.entry_id
    JOIN ledger_entries e ON e.id = CASE own.state WHEN 'doubled' THEN own.twin_id ELSE own.id END
    WHERE e.state = 'booked' AND e.day > %s::date - 31 GROUP BY e.id
"""

type Flows = dict[date, Decimal]


@dataclass(frozen=True)
class Stated:
    """A balance at the end of a day. A debt is below zero."""

    day: date
    amount: Decimal
    by: Literal["statement", "user"]


@dataclass(frozen=True)
class Gap:
    start: date
    end: date
    difference: Decimal | None  # what the bank has more than the books; None if no balance tells
    lacks_statement: bool  # else a payment is missing from the books, or is in them wrongly


@dataclass(frozen=True)
class Reconciled:
    stated: Stated | None = None  # the latest
    computed: Decimal | None = None  # for that day, from the earliest; None if there is only one
    balance: Decimal | None = None  # the latest stated, and the payments since
    gaps: Sequence[Gap] = ()


def stated_balances(account: Account, parts: Sequence[Part]) -> list[Stated]:
    """One for a day, in order: the user's, else the latest import's closing one."""
    own = [part for part in parts if part.currency == account.currency]
    given = [*(part.opening for part in own), *(part.closing for part in own)]
    found = {e.day: Stated(e.day, exact(e.amount), "statement") for e in given if e}
    for text, amount in account.balances.items():
        day = date.fromisoformat(text)
        found[day] = Stated(day, exact(Decimal(amount)), "user")
    return [found[day] for day in sorted(found)]


def flows_since(tx: Tx, accounts: Collection[Account], since: date) -> dict[str, Flows]:
    """By account. A payment counts on the day that the account's own statement gives it."""
    currencies, unseal = {str(each.id): each.currency for each in accounts}, tx.app.keyring.open
    flows = defaultdict[str, Flows](lambda: defaultdict(Decimal))
    for _, figures, edits, sealed in tx.driver().execute(_BOOKED, [since], binary=True):
        sightings = [Sighting.unpacked(from_json(unseal(each))) for each in sealed]
        sightings.sort(key=lambda each: (each.is_bank_row, each.channel == "statement"))
        legs: Collection[Sighting | Figures] = {
            (each.account_id, each.direction): each for each in sightings
        }.values()
        if edits and from_json(unseal(edits)).keys() & {"amount", "currency", "account", "kind"}:
            edited = Figures.unpacked(unseal(figures))
            legs = [edited] if len({each.direction for each in legs}) == 1 else legs
        for leg in legs:
            if leg.account_id and currencies.get(leg.account_id) == leg.currency:
                sign = 1 if leg.direction == "in" else -1
                flows[leg.account_id][leg.day] += sign * leg.amount
    return flows


def reconcile(stated: Sequence[Stated], parts: Sequence[Part], flows: Flows) -> Reconciled:
    uncovered = list(_uncovered(parts))
    if not stated:
        return Reconciled(gaps=[Gap(start, end, None, True) for start, end in uncovered])
    days = sorted(flows)
    sums = [Decimal(), *accumulate(flows[day] for day in days)]
    # Were the books whole, each would be the same: the balance before their first payment.
    bases = [each.amount - sums[bisect_right(days, each.day)] for each in stated]
    gaps, last = list[Gap](), stated[-1]
    for before, after in _steps(bases):
        start, end = stated[before].day + _DAY, stated[after].day
        bare = [(a, b) for a, b in uncovered if a <= end and start <= b]
        lacks_statement = bool(bare) or not any(each.covers(end) for each in parts)
        if len(bare) == 1:
            start, end = max(start, bare[0][0]), min(end, bare[0][1])
        gaps.append(Gap(start, end, exact(bases[after] - bases[before]), lacks_statement))
    beyond = [(a, b) for a, b in uncovered if a > last.day or b <= stated[0].day]
    return Reconciled(
        last,
        exact(last.amount - bases[-1] + bases[0]) if len(stated) > 1 else None,
        exact(bases[-1] + sums[-1]),
        sorted([*gaps, *(Gap(a, b, None, True) for a, b in beyond)], key=lambda gap: gap.start),
    )


def _steps(bases: Sequence[Decimal]) -> Iterator[tuple[int, int]]:
    """Where they change for good. One that comes back was only stated before its day was over."""
    latest, place = {base: n for n, base in enumerate(bases)}, 0
    while (place := latest[bases[place]] + 1) < len(bases):
        yield place - 1, place


def _uncovered(parts: Sequence[Part]) -> Iterator[tuple[date, date]]:
    spans = sorted((each.first, each.last) for each in parts if each.first and each.last)
    reached = date.min
    for (_, last), (first, _) in pairwise(spans):
        reached = max(reached, last)
        if (first - reached).days > MISSING_DAYS:
            yield reached + _DAY, first - _DAY
