"""The totals and balances that a file states around its rows."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from itertools import permutations, product

from lifeloom.features.ledger.sighting import Direction
from lifeloom.features.ledger.statements.amounts import figure_in, number_in
from lifeloom.features.ledger.statements.date_order import IN_TEXT, Dating, days_in
from lifeloom.features.ledger.statements.headings import folded
from lifeloom.features.ledger.statements.lines import NOTHING, Line
from lifeloom.features.ledger.statements.marks import Label, label_of, labels_in
from lifeloom.features.ledger.statements.reading import DecimalMark
from lifeloom.features.ledger.statements.roles import Columns
from lifeloom.features.ledger.statements.statement import Check, Grid

MOST_ROWS = 400  # of titles and notes, from each end
_FIGURE = re.compile(
    r"(?<![\d.,/*•])[-−(]?[^\w\s(:：]?-?\d(?:[\d.,']|[ \xa0](?=\d{3}\b))*(?<=\d)[-)]?(?: ?[cd]r\b)?"
    r"(?![\d笔%/])"
)
_COUNT = re.compile(r"共[:： ]*(\d{1,9}) ?笔")
_COUNTED = re.compile(r"(?<![待不计])(收入|支出)(?:合计|总额|金额)?[:： ]*\d+笔(?:\([^)]*\))?")
_ENDS = ("opening", "closing")
_SIDES: tuple[Direction, ...] = ("in", "out")


@dataclass
class Stated:
    figures: dict[Label | None, list[Decimal]] = field(default_factory=lambda: defaultdict(list))
    count: int | None = None  # of rows
    day: date | None = None  # of the last balance

    def balances(self, net: Decimal) -> tuple[Decimal, Decimal] | None:
        """An opening and a closing one that lie `net` apart. A debt may be written as positive."""
        own = self.figures
        pairs = list(product(own["opening"], own["closing"] or own["balance"] + own["total"]))
        if not (own["opening"] and own["closing"]) and net:
            # In words that are not known. Among many figures, two would fit by chance.
            loose = {*own["opening"], *own["closing"], *own["balance"], *own[None]}
            pairs += permutations(loose, 2) if len(loose) <= 12 else ()
        for a, b in ((1, 1), (-1, -1), (1, -1), (-1, 1)):
            for opening, closing in pairs:
                is_allowed = a == b or (opening in own["opening"] and closing in own["closing"])
                if is_allowed and b * closing - a * opening == net:
                    return a * opening, b * closing
        return None

    def balance_check(self, net: Decimal) -> Check | None:
        if found := self.balances(net):
            return Check("balance", found[1], found[1])
        if self.figures["opening"] and self.figures["closing"]:
            return Check("balance", self.figures["closing"][-1], self.figures["opening"][0] + net)
        return None

    def total_checks(self, sums: dict[Direction, list[Decimal]]) -> list[Check]:
        """Any of a direction's `sums` agrees, as files differ on what they count."""
        checks = []
        for side in _SIDES:
            if stated := [abs(each) for each in self.figures[side]]:
                fit = next((each for each in (*stated, sum(stated)) if each in sums[side]), None)
                pair = (stated[0], sums[side][0]) if fit is None else (Decimal(fit), Decimal(fit))
                checks.append(Check(side, *pair))
        return checks


def stated_in(
    columns: Columns, summaries: Sequence[Line], mark: DecimalMark | None, dating: Dating
) -> Stated:
    """`summaries` are the table's own rows that are no payments."""
    table, stated = columns.table, Stated()
    rows = [*table.title, *table.notes]
    for line in _ends(summaries):
        if not _take_row(stated, columns, line, mark):
            rows.append(line.cells)
    for label, text, figure in _labelled(_ends(rows), mark):
        stated.figures[label].append(figure)
        if label in ("closing", "balance"):
            stated.day = max(days_in(text, dating.order, dating.latest), default=stated.day)
    counts = _COUNT.findall(" ".join(" ".join(row) for row in _ends(rows)))
    stated.count = int(counts[0]) if counts else None
    return stated


def _ends[T](rows: Sequence[T]) -> list[T]:
    return [*rows[:MOST_ROWS], *rows[MOST_ROWS:][-MOST_ROWS:]]


def _take_row(stated: Stated, columns: Columns, line: Line, mark: DecimalMark | None) -> bool:
    """Reads it by the table's columns, if it has a figure in one."""
    for heading, cell in zip(columns.table.headings, line.cells, strict=False):
        found, figure = label_of(heading), number_in(cell, mark)
        if found and found[0] in _ENDS and figure is not None and not columns.of("balance"):
            stated.figures[found[0]].append(figure)
            return True
    label = next((found[0] for cell in line.cells if (found := label_of(cell))), None)
    sides = {side: columns.of(f"money_{side}") for side in _SIDES}  # type: ignore[arg-type]
    if label == "total" and all(sides.values()):
        for side, [column, *_] in sides.items():
            if figure := number_in(line.cells[column], mark):
                stated.figures[side].append(figure)
        return True
    is_total = label in ("in", "out", "total")
    figure = line.balance if line.balance is not None and not is_total else line.flow
    if line.column < 0 and line.balance is None:
        return False
    stated.figures[label].append(figure)
    return True


def _labelled(rows: Grid, mark: DecimalMark | None) -> Iterator[tuple[Label | None, str, Decimal]]:
    """Each figure, with the label before it or above it."""
    above = list[str]()
    for row in rows:
        cells = list(filter(None, row))
        whole = folded(" | ".join(cells)[:1000])
        text = _COUNTED.sub(r"\1合计 ", IN_TEXT.sub(" ", whole))
        labels, start = labels_in(text), 0
        if len(cells) == len(above) and all(map(figure_in, cells)):
            for heading, cell in zip(above, cells, strict=True):
                label = found[0] if (found := label_of(heading)) else None
                yield label, heading, number_in(cell, mark) or NOTHING
        else:
            for match in _FIGURE.finditer(text):
                near = [name for name, _, end in labels if start <= end <= match.start()]
                has_cents = re.search(r"[.,]\d", match[0])
                is_last = not re.match(r"[^|]*\d[.,]\d|.*\|\W*\d", text[match.end() :])
                if (figure := number_in(match[0], mark)) is not None and (
                    has_cents or (near and is_last)
                ):
                    yield near[-1] if near else None, whole, figure
                    start = match.end()
        above = cells


def sums_of(lines: Sequence[Line]) -> dict[Direction, list[Decimal]]:
    """Without the fees, and with them."""
    out = sum((-line.flow for line in lines if line.flow < 0), NOTHING)
    fees = sum((line.fee for line in lines), NOTHING)
    return {
        "in": [sum((line.flow for line in lines if line.flow > 0), NOTHING)],
        "out": [out, out + fees],
    }
