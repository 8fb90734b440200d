"""Books the fees that a table gives in a column of their own."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import pairwise

from lifeloom.features.ledger.sighting import Sighting


def are_extra(
    rows: Sequence[Sighting],
    fees: Sequence[Decimal],
    balances: Sequence[Decimal | None],
    amount_heading: str,
) -> bool:
    """Whether fees come on top of the amounts. Some banks only show what an amount includes."""
    extra = included = 0
    lines = list(zip(rows, fees, balances, strict=True))
    for in_order in (lines, lines[::-1]):
        for (_, _, before), (row, fee, after) in pairwise(in_order):
            if fee and before is not None and after is not None:
                flow = Decimal(row.flow) / 1000
                extra += abs(after - before - flow) == abs(fee)
                included += after - before == flow
    if extra or included:
        return extra > included
    return not amount_heading.startswith("net")


def with_fees(
    rows: Sequence[Sighting], fees: Sequence[Decimal], heading: str
) -> Iterator[Sighting]:
    """Each row, then its fee. One with the less usual sign was given back."""
    usually_negative = sum(fee < 0 for fee in fees) >= sum(fee > 0 for fee in fees)
    for row, fee in zip(rows, fees, strict=True):
        if row.amount:
            yield row
        if fee:
            is_charged = (fee < 0) == usually_negative
            yield replace(
                row,
                amount=abs(fee),
                kind="expense" if is_charged else "refund",
                direction="out" if is_charged else "in",
                merchant=heading if row.amount else row.merchant,
                note=row.merchant if row.amount else row.note,
                hint="fee",
                identity=f"{row.identity} fee",
            )
