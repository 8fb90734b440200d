"""Finds the table in a grid of cells, and the role of each column."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from itertools import pairwise

from lifeloom.core.errors import InvalidError
from lifeloom.features.ledger.money import CURRENCY, has_decimal_comma, parse_amount
from lifeloom.features.ledger.statements import columns
from lifeloom.features.ledger.statements.columns import Roles
from lifeloom.features.ledger.statements.dates import is_date, parse_clock
from lifeloom.features.ledger.statements.statement import Columns, Grid, QuestionError

SAMPLE = 200
PREVIEW_ROWS, PREVIEW_COLUMNS = 6, 30


@dataclass
class Table:
    title: list[str]  # the lines above it
    headings: list[str]  # empty if it has none
    rows: Grid  # all of one width
    first_line: int
    is_recognised: bool  # its headings name a date and an amount

    @property
    def signature(self) -> str:
        """The same for every file with this layout."""
        if self.headings:
            return "|".join(filter(None, map(columns.bare, self.headings)))
        first = self.rows[0]
        shapes = (
            re.sub(r"\d+", "9", c) if is_date(c) else "" if _is_figure(c) else "a" for c in first
        )
        return "|".join(shapes)

    @property
    def preview(self) -> Grid:
        rows = [self.headings or [""] * len(self.rows[0]), *self.sample[:PREVIEW_ROWS]]
        return [[cell[:60] for cell in row[:PREVIEW_COLUMNS]] for row in rows]

    @property
    def sample(self) -> Grid:
        return [row for row in self.rows[:SAMPLE] if any(map(is_date, row))] or self.rows[:SAMPLE]


def _is_figure(cell: str) -> bool:
    return cell in ("", "-") or number_in(cell) is not None


def _is_code(cell: str) -> bool:
    return len(cell) == 3 and cell.isupper() and re.fullmatch(CURRENCY, cell) is not None


def number_in(cell: str) -> Decimal | None:
    return parse_amount(cell, decimal_comma=has_decimal_comma(cell))


def is_payment_row(row: list[str]) -> bool:
    others = [cell for cell in row[:100] if not is_date(cell)]
    return len(others) < len(row[:100]) and any(number_in(cell) is not None for cell in others)


def find_table(grid: Grid) -> Table | None:
    header = columns.find_header(grid)
    if is_recognised := header is not None:
        start = header + 1
    else:
        top = enumerate(grid[: columns.MAX_TITLE_ROWS])
        if (start := next((n for n, row in top if is_payment_row(row)), -1)) < 0:
            return None
        above = next((n for n in reversed(range(start)) if any(grid[n])), None)
        filled = sum(map(bool, grid[start]))
        header = above if above is not None and sum(map(bool, grid[above])) >= filled else None
    width = min(200, max(map(len, grid[start if header is None else header : start + SAMPLE])))
    rows = [row if len(row) >= width else row + [""] * (width - len(row)) for row in grid[start:]]
    headings = [] if header is None else (grid[header] + [""] * width)[:width]
    title = [" ".join(filter(None, row)) for row in grid[: start if header is None else header]]
    return Table(title, headings, rows, start + 1, is_recognised)


def roles_in(table: Table, told: Columns | None) -> Roles:
    roles = columns.roles_of(table.headings)
    if told:
        given = {role: [column] for role, column in told.model_dump(exclude_none=True).items()}
        if not columns.has_money(given) or max(given.values())[0] >= len(table.rows[0]):
            raise _which_columns()
        replaced = ("posted", "fee", "amount", "money_out", "money_in")
        return {role: found for role, found in roles.items() if role not in replaced} | given
    if not table.is_recognised:
        return _with_currency(table, _by_content(table))
    sample = table.sample

    def all_are(column: int, test: Callable[[str], object]) -> bool:
        cells = [row[column] for row in sample if row[column]]
        return bool(cells) and all(map(test, cells))

    for column in list(roles.get("date", [])):  # 交易时间 may be a whole moment, or only its time
        if all_are(column, lambda cell: not is_date(cell) and parse_clock(cell)):
            roles["date"].remove(column)
            roles["time"] = [column]
    for column in [*roles.get("type", []), *roles.get("note", [])]:
        if "direction" not in roles and all(columns.direction_in(row[column]) for row in sample):
            roles["direction"] = [column]
    if "fee" in roles and not all(_is_figure(row[roles["fee"][0]]) for row in sample):
        del roles["fee"]
    if "amount" in roles and not ("money_out" in roles and "money_in" in roles):
        roles.pop("money_out", None), roles.pop("money_in", None)
    if not (roles.get("date") or roles.get("posted")):
        raise InvalidError("The statement has times but no dates. Export it with its dates.")
    return _with_currency(table, roles)


def _with_currency(table: Table, roles: Roles) -> Roles:
    """A column of currency codes is known by its cells, whatever its heading."""
    taken = {column for role in roles.keys() - {"posted"} for column in roles[role]}
    sample = table.sample
    for column in range(min(map(len, sample))):
        if column not in taken and all(_is_code(row[column]) for row in sample):
            return {"currency": [column]} | roles
    return roles


def _by_content(table: Table) -> Roles:
    """For a table with no headings, or with headings in words that are not known."""
    sample, days, texts, figures = table.sample, [], [], []
    for column in range(min(map(len, sample))):
        cells = [row[column] for row in sample if row[column] not in ("", "-", "*")]
        if not cells:
            continue
        if all(map(is_date, cells)):
            days.append(column)
        elif not all(map(_is_figure, cells)):
            texts.append((sum(map(len, set(cells))), column))
        elif any(re.search(r"[.,]\d|^-", cell) for cell in cells):  # not a serial number
            figures.append(column)
    if not (days and texts and figures):
        raise _which_columns()
    roles = {"posted": days[:1], "merchant": [max(texts)[1]]}
    values = [[number_in(row[column]) or Decimal() for row in sample] for column in figures]
    if len(figures) > 1 and not any(a and b for a, b in zip(values[0], values[1], strict=True)):
        roles |= {"money_out": figures[:1], "money_in": figures[1:2]}
        flows, rest = [abs(b) - abs(a) for a, b in zip(values[0], values[1], strict=True)], 2
    else:
        roles["amount"], flows, rest = figures[:1], values[0], 1
    if len(figures) == rest + 1:
        roles["balance"] = figures[rest:]
        if rest == 2 and follows(values[rest], [-flow for flow in flows]):
            return roles | {"money_out": figures[1:2], "money_in": figures[:1]}
        if follows(values[rest], flows):
            return roles
    # With nothing to check by, only a bank's usual order is taken on trust.
    if table.headings or len(figures) > rest + (rest == 2):
        raise _which_columns()
    return roles


def follows(balances: list[Decimal], flows: list[Decimal]) -> bool:
    """Whether most balances differ from the one before by their row's amount, in either order."""
    steps = list(pairwise(zip(balances, flows, strict=True)))
    forward = sum(new - old == flow for (old, _), (new, flow) in steps)
    backward = sum(new - old == flow for (new, flow), (old, _) in steps)
    return max(forward, backward) > len(steps) / 2


def _which_columns() -> QuestionError:
    return QuestionError(
        "It is not clear which columns hold the date and the amount. Say which under Money, "
        "Imports."
    ).about("columns")
