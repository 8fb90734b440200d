"""Turns a table's rows into amounts, under one choice of columns."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal

from lifeloom.features.ledger.sighting import Direction, Timing
from lifeloom.features.ledger.statements.amounts import BLANKS, figure_in, number_in
from lifeloom.features.ledger.statements.marks import direction_in
from lifeloom.features.ledger.statements.reading import DecimalMark
from lifeloom.features.ledger.statements.roles import Columns
from lifeloom.features.ledger.statements.statement import Grid, Reason

NOTHING = Decimal()
_REFUNDED = re.compile(r"[(（]已(全额)?退款[^)）]*[)）]")
_PLUS = re.compile(r"\D*\+|.*\+$")
_IN_CENTS = re.compile(r"(?i)cents|minor|pence|[(（]分[)）]")


@dataclass(slots=True)
class Line:
    number: int
    cells: list[str]
    value: Decimal = NOTHING  # signed as the file has it
    mark: Direction | None = None  # what the row itself says, by a column or a word
    flow: Decimal = NOTHING  # above zero is money in, once the signs are settled
    fee: Decimal = NOTHING  # on top of the amount; below zero if it was given back
    balance: Decimal | None = None
    column: int = -1  # of its amount
    is_refunded: bool = False  # in full, says its amount's cell
    is_readable: bool = True
    is_dated: bool = True  # by a cell of its own
    occurred_at: datetime = datetime.min  # noqa: DTZ901 (until it is dated)
    timing: Timing = "day"
    reason: Reason | None = None  # for leaving it out

    @property
    def day(self) -> date:
        return self.occurred_at.date()

    @property
    def change(self) -> Decimal:
        return self.flow - self.fee


def read_lines(
    columns: Columns, rows: Grid, mark: DecimalMark | None, directions: Mapping[str, Direction]
) -> list[Line]:
    """One for each row that is not empty, with no date yet."""
    table, width = columns.table, len(columns.roles)
    sides: list[tuple[int, Direction | None]] = [(n, None) for n in columns.of("amount")]
    sides += [(n, "out") for n in columns.of("money_out")]
    sides += [(n, "in") for n in columns.of("money_in")]
    ways, fees, balances = (columns.of(role) for role in ("direction", "fee", "balance"))
    lines = [Line(n, row) for n, row in enumerate(rows, table.first_line) if any(row)]
    for line in lines:
        row = line.cells
        for column, side in sides:
            if row[column] not in BLANKS:
                _add_amount(line, column, side, mark)
        if len(row) > width and any(map(figure_in, row[width:])):
            line.is_readable = False
        if ways and line.mark is None:
            line.mark = directions.get(row[ways[0]]) or direction_in(row[ways[0]])
        for column in fees:
            if row[column] not in BLANKS:
                fee = number_in(row[column], mark)
                line.fee, line.is_readable = (
                    line.fee + (fee or 0),
                    line.is_readable and fee is not None,
                )
        if balances:
            line.balance = _balance(row, balances[0], ways, mark)
    if sides and _IN_CENTS.search(table.headings[sides[0][0]]):
        for line in lines:
            line.value, line.fee = line.value / 100, line.fee / 100
            line.balance = line.balance and line.balance / 100
    _mark_the_rest([line for line in lines if line.value], ways[:1])
    set_flows(lines, has_sides=not columns.of("amount"))
    if fees and sum(line.fee < 0 for line in lines) >= sum(line.fee > 0 for line in lines):
        for line in lines:  # the usual sign is a charge
            line.fee = -line.fee
    return lines


def _add_amount(line: Line, column: int, side: Direction | None, mark: DecimalMark | None) -> None:
    cell = line.cells[column]
    if cell[-1] in ")）" and (refunded := _REFUNDED.search(cell)):
        cell, line.is_refunded = cell[: refunded.start()], bool(refunded[1])
    if (figure := figure_in(cell, mark)) is None:
        line.is_readable = False
    elif figure[0] and line.value and side:  # both sides: their difference
        net = abs(figure[0]) - abs(line.value)
        line.value, line.mark = abs(net), "in" if net > 0 else "out"
    elif not line.value:
        line.value, line.mark, line.column = figure[0], side or figure[1], column


def _balance(
    row: list[str], column: int, ways: list[int], mark: DecimalMark | None
) -> Decimal | None:
    """OD is overdrawn. Its Dr may stand in the next cell."""
    cell, after = row[column], row[column + 1 : column + 2]
    if cell.endswith("OD") or (after in (["DR"], ["Dr"]) and column + 1 not in ways):
        cell = "-" + cell.removesuffix("OD").lstrip("-")
    return number_in(cell, mark)


def set_flows(lines: list[Line], *, has_sides: bool = False) -> None:
    """Where rows say "in" or "out", a sign that is unusual for the mark is a reversal."""
    paid = [line for line in lines if line.value]
    counts = Counter((line.mark, line.value < 0) for line in paid)
    is_negative: dict[Direction, bool] = {
        "in": counts["in", True] > counts["in", False],
        "out": counts["out", True] > max(0, counts["out", False] - (not has_sides)),
    }
    for line in paid:
        is_turned = line.mark is not None and (line.mark == "out") != is_negative[line.mark]
        line.flow = -line.value if is_turned else line.value


def _mark_the_rest(paid: list[Line], ways: list[int]) -> None:
    """Where only one direction is marked, as by "12.00 CR" or "+12.00", the rest are the other."""
    if any(line.value < 0 for line in paid):
        return
    if not any(line.mark for line in paid):
        with_plus = [line for line in paid if _PLUS.match(line.cells[line.column])]
        for line in with_plus if len(with_plus) < len(paid) else ():
            line.mark = "in"
    if len(marks := {line.mark for line in paid} - {None}) == 1:
        for line in paid:
            if not (line.mark or any(line.cells[column] for column in ways)):
                line.mark = "out" if "in" in marks else "in"
