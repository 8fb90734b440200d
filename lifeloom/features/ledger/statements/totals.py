"""Compares the totals that a table states with what its rows come to."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal

from lifeloom.features.ledger.money import parse_amount
from lifeloom.features.ledger.sighting import Direction, Sighting
from lifeloom.features.ledger.statements.columns import Roles
from lifeloom.features.ledger.statements.layout import Table
from lifeloom.features.ledger.statements.lines import LineReader
from lifeloom.features.ledger.statements.statement import Check

_COUNT = re.compile(r"共[:： ]*(\d{1,9}) ?笔")
_FIGURE = r"\W{0,4}(\d[\d,]*(?:\.\d+)?)(?![\d笔])"
_WORDS: dict[Direction, tuple[str, str]] = {
    "in": ("收入", "credit|deposit"),
    "out": ("支出", "debit|withdrawal"),
}
_SUMS = {
    direction: re.compile(
        rf"(?:(?<![待不计]){word}(?:合计|总额|金额)?[:： ]*\d+笔(?:[(（][^)）]*[)）])?"
        rf"|{word}(?:金额)?(?:合计|总额)|总{word}|total (?:{english})s?){_FIGURE}",
        re.I,
    )
    for direction, (word, english) in _WORDS.items()
}
_TOTAL_ROW = re.compile(r"合计|总计|\btotals?\b", re.I)

type Flow = tuple[Direction | None, Decimal, bool]  # and whether the payment was made


def check(
    table: Table,
    roles: Roles,
    reader: LineReader,
    rows: int,
    flows: Sequence[Flow],
    sightings: Sequence[Sighting],
) -> list[Check]:
    """Apps differ on whether closed rows and refunds count, so any of those sums agrees."""
    text = "\n".join([*table.title, *(" ".join(row) for row in reader.others[-50:])])
    checks = [Check("rows", Decimal(n), Decimal(rows)) for n in _COUNT.findall(text)[:1]]
    refunds = sum(s.amount for s in sightings if s.kind == "refund" and s.standing == "sure")
    for direction, stated in dict(_stated(text, roles, reader)).items():
        own = [(amount, is_made) for way, amount, is_made in flows if way == direction]
        made = sum((amount for amount, is_made in own if is_made), Decimal())
        agrees = stated in (made, made - refunds, sum(amount for amount, _ in own))
        checks.append(Check(direction, stated, stated if agrees else made))
    return checks


def _stated(text: str, roles: Roles, reader: LineReader) -> Iterator[tuple[Direction, Decimal]]:
    total_rows = [row for row in reader.others if _TOTAL_ROW.search(" ".join(row))]
    for direction, pattern in _SUMS.items():
        stated = parse_amount(found[1]) if (found := pattern.search(text)) else None
        if stated is None and len(total_rows) == 1 and (column := roles.get(f"money_{direction}")):
            stated = reader.number(total_rows[0][column[0]])
        if stated is not None:
            yield direction, abs(stated)
