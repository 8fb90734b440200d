"""A first guess at each column's role, from its heading where its cells bear that out."""

import re
from collections.abc import Callable
from typing import Literal

from babel.numbers import is_currency

from lifeloom.features.ledger.money import CURRENCY
from lifeloom.features.ledger.statements.amounts import BLANKS, figure_in, number_in, unit_in
from lifeloom.features.ledger.statements.dates import is_date, parse_clock
from lifeloom.features.ledger.statements.headings import VAGUE, rank_of, suggested
from lifeloom.features.ledger.statements.layout import Table
from lifeloom.features.ledger.statements.marks import direction_in, was_made
from lifeloom.features.ledger.statements.reading import Role

type Content = Literal["empty", "date", "clock", "currency", "figure", "serial", "text"]
MONEY: tuple[Role, ...] = ("amount", "money_out", "money_in")
FIGURES: tuple[Role, ...] = (*MONEY, "fee", "balance", "refunded")
_TEXTS: tuple[Role, ...] = ("merchant", "payer", "payee", "note", "type")
_REMARK = re.compile(r"[(（]已[^)）]*[)）]")


class Columns:
    """A role for each column of a table."""

    def __init__(self, table: Table, roles: list[Role]) -> None:
        self.table, self.roles = table, roles

    def of(self, *wanted: Role) -> list[int]:
        """Role by role, the best heading first."""
        found = [column for column, role in enumerate(self.roles) if role in wanted]
        names = self.table.headings
        return sorted(found, key=lambda c: (wanted.index(self.roles[c]), rank_of(names[c])))

    def first(self, *wanted: Role) -> Callable[[list[str]], str]:
        """Gives a row's first filled cell of these roles."""
        found = self.of(*wanted)

        def cell(row: list[str]) -> str:
            for column in found:
                if row[column] not in BLANKS:
                    return row[column]
            return ""

        return cell

    def changed(self, roles: dict[int, Role], instead_of: tuple[Role, ...] = ()) -> "Columns":
        kept: list[Role] = ["ignored" if role in instead_of else role for role in self.roles]
        return Columns(self.table, [roles.get(column, role) for column, role in enumerate(kept)])

    @property
    def are_enough(self) -> bool:
        return bool(self.of("date", "posted") and self.of(*MONEY))


def content_of(table: Table, column: int) -> Content:
    """What most of its cells are."""
    if not (cells := table.cells(column)):
        return "empty"
    role, rank = suggested(table.headings[column]) or (None, 9)

    def most(test: Callable[[str], object]) -> bool:
        return 2 * sum(bool(test(cell)) for cell in cells) > len(cells)

    expects_date = role in ("date", "posted", "time")
    is_clock = most(lambda cell: (expects_date or ":" in cell) and parse_clock(cell))
    if most(is_date) and not (role in FIGURES and most(figure_in)):
        return "date"
    if expects_date and most(lambda cell: is_date(cell, is_expected=True)):
        has_another = any(is_date(c) for row in table.sample[:3] for c in row)
        return "clock" if is_clock and has_another else "figure" if rank == VAGUE else "date"
    if is_clock:
        return "clock"
    if most(lambda cell: figure_in(_REMARK.sub("", cell))):
        is_serial = all(cell.isdecimal() for cell in cells) and (
            most(lambda cell: len(cell) > 9 or (len(cell) > 1 and cell[0] == "0"))
            or (len(cells) > 1 and len(set(cells)) == 1)
            or (len(cells) > 2 and abs(int(cells[0]) - int(cells[-1])) == len(cells) - 1)
        )
        return "serial" if is_serial and role not in FIGURES else "figure"
    return "currency" if all(map(_names_a_currency, cells)) else "text"


def _names_a_currency(cell: str) -> bool:
    return is_currency(cell) or re.fullmatch(CURRENCY, cell) is not None


def propose(table: Table) -> Columns:
    contents = [content_of(table, column) for column in range(len(table.headings))]
    columns = Columns(table, [_role(table, n, content) for n, content in enumerate(contents)])
    roles, texts = columns.roles, [n for n, content in enumerate(contents) if content == "text"]
    for column in texts:
        role = _by_values(table, column) if roles[column] in ("ignored", "type", "note") else None
        if role and not (role == "direction" and role in roles):
            roles[column] = role
    for column in columns.of("direction")[1:]:  # such as the balance's own Dr or Cr
        roles[column] = "ignored"
    _drop_the_holder(columns)
    if not columns.of("merchant", "payer", "payee"):
        _find_names(columns, [n for n in texts if roles[n] == "ignored"])
    _one_set_of_amounts(columns, contents)
    return columns


def _role(table: Table, column: int, content: Content) -> Role:
    named = (suggested(table.headings[column]) or (None,))[0]
    if content == "date":
        return (
            "date" if named in ("date", "time") else "ignored" if named == "ignored" else "posted"
        )
    if content in ("clock", "currency") and named not in ("ignored", *_TEXTS):
        return "time" if content == "clock" else "currency"
    if named in FIGURES:
        return named if content in ("figure", "empty") else "ignored"
    if named == "direction" and content == "figure":  # "In/Out" over signed amounts
        is_flag = len(set(table.cells(column))) <= 2 and max(map(len, table.cells(column))) < 3
        return named if is_flag else "amount"
    if named in ("date", "posted", "time") and table.rows and content != "empty":
        return "ignored"
    return named or "ignored"


def _by_values(table: Table, column: int) -> Role | None:
    values = set(table.cells(column))
    if len(values) > 6 or max(map(len, values)) > 24:
        return None
    is_full = len(table.cells(column)) >= len(table.sample) - 2
    if all(map(direction_in, values)) and (is_full or max(map(len, values)) <= 2):
        return "direction"
    made = list(map(was_made, values))
    is_free = not suggested(table.headings[column])
    return (
        "status" if False in made and (None not in made or (is_free and len(values) < 3)) else None
    )


def _find_names(columns: Columns, free: list[int]) -> None:
    """The column with most words, if it has far more than the notes."""

    def letters(column: int) -> int:
        own = " ".join(set(columns.table.cells(column))).split()
        return sum(len(word) for word in own if not any(map(str.isdigit, word)))

    notes = max(map(letters, columns.of("note")), default=-1)
    if free and letters(best := max(free, key=letters)) > 2 * notes:
        columns.roles[best] = "merchant"


def _drop_the_holder(columns: Columns) -> None:
    """Of two columns of names, one that never changes holds the user's own."""
    table = columns.table
    names = [n for n in columns.of("merchant") if rank_of(table.headings[n]) == 0]
    fixed = [n for n in names if len(set(table.cells(n))) == 1 < len(table.cells(n))]
    if any(len(set(table.cells(n))) > 1 for n in names):
        for column in fixed:
            columns.roles[column] = "ignored"


def _one_set_of_amounts(columns: Columns, contents: list[Content]) -> None:
    """Either the best column of amounts, or the best for each direction."""
    table, roles = columns.table, columns.roles
    amounts = sorted(columns.of("amount"), key=lambda n: contents[n] == "empty")
    sides = columns.of("money_out")[:1] + columns.of("money_in")[:1]
    if len(sides) == 2 and any(map(table.cells, sides)):
        kept = sides
    elif len(amounts) > 1 and all(unit_in(table.headings[n]) for n in amounts):
        kept = amounts if are_exclusive(table, amounts) else amounts[:1]  # one for each currency
    else:
        kept = amounts[:1] or sides
    for column in {*columns.of(*MONEY), *columns.of("balance")[1:]} - set(kept):
        roles[column] = "ignored"


def are_exclusive(table: Table, columns: list[int]) -> bool:
    """Whether each row fills at most one, but for a row of totals."""
    both = sum(sum(bool(number_in(row[n])) for n in columns) > 1 for row in table.sample)
    return both <= (len(table.sample) > 3)
