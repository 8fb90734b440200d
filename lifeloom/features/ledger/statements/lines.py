"""Turns a table's cells into dated amounts, and tells payments from totals and notes."""

import re
from calendar import monthrange
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal

from lifeloom.features.ledger.money import has_decimal_comma, parse_amount
from lifeloom.features.ledger.sighting import Direction, Timing
from lifeloom.features.ledger.statements import columns, dates
from lifeloom.features.ledger.statements.columns import Roles
from lifeloom.features.ledger.statements.layout import Table
from lifeloom.features.ledger.statements.statement import Answer, Grid, QuestionError, Setting

BLANKS = frozenset(("", "-", "--", "/", "—", "–", "N/A", "n/a", "null"))
_NOTHING = Decimal()
_SUMMARY = re.compile(
    r"合计|总计|小计|汇总|[上本]期(?:余额|结余)|期[初末]余额|承前|\b(?:sub)?totals?\b|summe|saldo"
    r"|\bsum\b|(?:opening|closing|beginning|ending|previous|starting) balance|(?:brought|carried) "
    r"forward",
    re.I,
)
_BALANCE_ROW = re.compile(
    r"(?:opening|closing|beginning|ending|previous|starting) balance|balance (?:brought|carried"
    r"|[bc]/f)|上期余额|期[初末]余额|承前",
    re.I,
)
_REFUNDED = re.compile(r"[(（]已(全额)?退款[^)）]*[)）]")
_YEAR_AND_MONTH = re.compile(r"(20\d\d)\s*[-年/.]\s*(1[0-2]|0?[1-9])(?!\d)")


@dataclass(slots=True)
class Line:
    cells: list[str]
    occurred_at: datetime
    timing: Timing
    value: Decimal  # signed as the file has it
    mark: Direction | None  # what the row itself says, by a column or a word
    amount_cell: str
    is_refunded: bool  # in full, says its amount's cell
    fee: Decimal  # from a column of its own, signed as the file has it


class LineReader:
    def __init__(self, table: Table, roles: Roles, answer: Answer, setting: Setting) -> None:
        self._table, self._roles, self._answer, self._setting = table, roles, answer, setting
        sides: dict[str, Direction | None] = {"money_out": "out", "money_in": "in"}
        self._money = [(roles[role][0], mark) for role, mark in sides.items() if role in roles]
        self._money = self._money or [(roles["amount"][0], None)]
        self._dates = [*roles.get("date", ()), *roles.get("posted", ())]
        self._fee = roles["fee"][0] if "fee" in roles else None
        figures = [column for column, _ in self._money] + roles.get("balance", [])
        cells = [row[column] for row in table.rows[:2000] for column in figures]
        self.decimal_comma = sum(map(has_decimal_comma, cells)) > sum(
            bool(re.search(r"\.\d\d?\b(?![.,])", cell)) for cell in cells
        )
        self.others: Grid = []  # rows that are no payments, such as totals
        self.unreadable = 0

    @property
    def amount_heading(self) -> str:
        return self._table.headings[self._money[0][0]] if self._table.headings else ""

    def number(self, cell: str) -> Decimal | None:
        return parse_amount(cell, decimal_comma=self.decimal_comma)

    def lines(self, currency: str | None) -> list[Line]:
        rows, latest, zone = self._table.rows, self._latest(), self._setting.zone
        dated = [self._date_cell(row) for row in rows]
        moments = [dates.split_moment(cell) for cell, _ in dated]
        days = [day for day, _ in moments if day[:1].isalnum()]
        order = dates.order_of(days, latest, self._answer.date_order, currency)
        clocks, posted, found = self._roles.get("time"), self._roles.get("posted", ()), []
        for index, row in enumerate(rows):
            (text, clock), (cell, column) = moments[index], dated[index]
            day, money = dates.parse_day(text, order, latest), self._amount(row)
            fee = self._fee_in(row)
            if day is None or money is None or fee is None:
                self._set_aside(index, cell if day is None else None, money)
                continue
            if not (money[2] or fee) or (not clock and _BALANCE_ROW.search(" ".join(row))):
                self.others.append(row)
                continue
            clock = clock or (dates.parse_clock(row[clocks[0]]) if clocks else None)
            moment, has_time = dates.at(day, clock, zone)
            timing: Timing = "exact" if has_time else "posted" if column in posted else "day"
            found.append(Line(row, moment, timing, *money, fee))
        return found

    def _fee_in(self, row: list[str]) -> Decimal | None:
        if self._fee is None or row[self._fee] in BLANKS:
            return _NOTHING
        return self.number(row[self._fee])

    def _date_cell(self, row: list[str]) -> tuple[str, int]:
        for column in self._dates:
            if row[column] not in BLANKS:
                return row[column], column
        return "", -1

    def _amount(self, row: list[str]) -> tuple[Decimal, Direction | None, str, bool] | None:
        """Its cell is empty if the row has no amount. None if it cannot be read."""
        found: tuple[Decimal, Direction | None, str, bool] = _NOTHING, None, "", False
        for column, mark in self._money:
            if (cell := row[column]) in BLANKS:
                continue
            refunded = _REFUNDED.search(cell) if cell[-1] in ")）" else None
            if (value := self.number(cell[: refunded.start()] if refunded else cell)) is None:
                return None
            ending = cell.rstrip(".)")[-2:]
            if mark is None and ending[-1] in "Rr" and (mark := columns.direction_in(ending)):
                value = abs(value)
            if value and found[0]:  # both sides: their difference
                net = abs(value) - abs(found[0])
                value, mark = abs(net), "in" if net > 0 else "out"
            elif found[0]:
                continue
            found = value, mark, cell, bool(refunded and refunded[1])
        return found

    def _set_aside(
        self, index: int, bad_date: str | None, money: tuple[object, ...] | None
    ) -> None:
        """A payment that cannot be read stops the import, until the user agrees to skip it."""
        row = self._table.rows[index]
        is_payment = bad_date is None or bool(
            money and money[0] and not _SUMMARY.search(" ".join(row))
        )
        if not is_payment or sum(map(bool, row)) < 2:
            self.others.append(row)
        elif self._answer.skip_unreadable:
            self.unreadable += 1
        else:
            figures = [column for column, _ in self._money] + self._roles.get("fee", [])[:1]
            amounts = " ".join(row[column] for column in figures).strip()
            raise QuestionError(
                "Row $row has “$cell” where a date or an amount should be. Correct the file, or "
                "skip such rows under Money, Imports.",
                row=self._table.first_line + index,
                cell=(amounts if bad_date is None else bad_date)[:40],
            ).about("skip_unreadable")

    def _latest(self) -> date:
        """No row is later. A title's month dates the rows that have no year."""
        soon = self._setting.today + timedelta(days=2)
        first = self._date_cell(self._table.sample[0])[0]
        months = _YEAR_AND_MONTH.findall(" ".join(self._table.title))
        if not months or len(re.findall(r"\d+", dates.split_moment(first)[0])) > 2:
            return soon
        year, month = max((int(year), int(month)) for year, month in months)
        return date(year, month, monthrange(year, month)[1]) + timedelta(days=31)
