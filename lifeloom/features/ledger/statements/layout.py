"""Finds the tables in a grid of cells."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from lifeloom.features.ledger.statements import headings
from lifeloom.features.ledger.statements.amounts import BLANKS, figure_in
from lifeloom.features.ledger.statements.dates import is_date
from lifeloom.features.ledger.statements.statement import Grid

SAMPLE = 200
MAX_TITLE_ROWS, MAX_COLUMNS = 60, 200


@dataclass
class Table:
    title: Grid  # the rows above it
    headings: list[str]  # one for each column; all empty if it has none
    rows: Grid  # none narrower than the headings
    first_line: int
    notes: Grid = field(default_factory=list)  # whatever else a PDF says
    is_printed: bool = False  # its columns were made out from positions on a page

    @cached_property
    def is_recognised(self) -> bool:
        return headings.is_header(self.headings)

    @cached_property
    def title_text(self) -> str:
        return "\n".join(" ".join(filter(None, row)) for row in self.title)[:20_000]

    @property
    def signature(self) -> str:
        """The same for every file with this layout."""
        if any(self.headings):
            return "|".join(filter(None, map(headings.bare, self.headings)))
        return "|".join(
            re.sub(r"\d+", "9", c) if is_date(c) else "" if c in ("", "-") or figure_in(c) else "a"
            for c in self.rows[0]
        )

    @cached_property
    def sample(self) -> Grid:
        """Rows that look like payments, from both ends."""
        rows = self.rows
        ends = rows if len(rows) <= SAMPLE else rows[: SAMPLE // 2] + rows[-SAMPLE // 2 :]
        return [row for row in ends if any(map(is_date, row[:MAX_COLUMNS]))] or ends

    def cells(self, column: int) -> list[str]:
        """The sample's that are filled."""
        return [row[column] for row in self.sample if row[column] not in BLANKS]


def is_payment_row(row: list[str]) -> bool:
    others = [cell for cell in row[:100] if not is_date(cell)]
    return len(others) < len(row[:100]) and any(map(figure_in, others))


def is_header(row: list[str]) -> bool:
    return headings.is_header(row) and not is_payment_row(row)


def find_tables(grid: Grid) -> Iterator[Table]:
    """Other headings further down start another table."""
    top = grid[:MAX_TITLE_ROWS]
    header = next((n for n, row in enumerate(top) if is_header(row)), None)
    if header is None:
        yield from _without_known_headings(grid)
        return
    title = grid[:header]
    for number in range(header + 1, len(grid)):
        row = grid[number]
        if not re.search(r"\d", "".join(row)) and row != grid[header] and headings.is_header(row):
            end = number - (sum(map(bool, grid[number - 1])) == 1)  # a caption goes with its table
            yield _table(title, grid[header], grid[header + 1 : end], header + 2)
            title, header = grid[end:number], number
    yield _table(title, grid[header], grid[header + 1 :], header + 2)


def _without_known_headings(grid: Grid) -> Iterator[Table]:
    """A title may hold a date and a figure too, but not where most rows do."""
    places = {
        number: next(column for column, cell in enumerate(row) if is_date(cell))
        for number, row in enumerate(grid[: MAX_TITLE_ROWS + 40])
        if is_payment_row(row)
    }
    if not places:
        return
    [(usual, _)] = Counter(places.values()).most_common(1)
    start = next(number for number, column in places.items() if column == usual)
    for number in reversed(range(max(0, start - 4), start)):
        filled = list(filter(None, grid[number]))
        if len(filled) >= max(2, sum(map(bool, grid[start])) - 1) and not any(
            map(figure_in, filled)
        ):
            yield _table(grid[:number], grid[number], grid[number + 1 :], number + 2)
            return
    yield _table(grid[:start], [], grid[start:], start + 1)


def _table(title: Grid, header: list[str], rows: Grid, first_line: int) -> Table:
    width = min(MAX_COLUMNS, max(map(len, [header, *rows[:SAMPLE]])))
    if header and 2 * sum(any(row[len(header) :]) for row in rows[:SAMPLE]) < len(rows[:SAMPLE]):
        width = min(width, len(header))  # the few longer rows were cut at a stray separator
    rows = [row if len(row) >= width else row + [""] * (width - len(row)) for row in rows]
    return Table(title, (header + [""] * width)[:width], rows, first_line)
