"""The figures in a table's cells, and which mark sets their decimals apart."""

import re
from collections.abc import Iterable
from decimal import Decimal
from functools import lru_cache

from babel.numbers import get_currency_precision, is_currency

from lifeloom.features.ledger.money import currency_in, parse_amount
from lifeloom.features.ledger.sighting import Direction
from lifeloom.features.ledger.statements.reading import DecimalMark

BLANKS = frozenset(("", "-", "--", "/", "*", "—", "–", "N/A", "n/a", "null"))
# Signs that are safe to read only beside a figure.
_UNITS = {
    "zł": "PLN", "Kč": "CZK", "Ft": "HUF", "lei": "RON", "TL": "TRY", "₺": "TRY", "₪": "ILS",
    "원": "KRW", "руб": "RUB", "грн": "UAH", "₴": "UAH", "đ": "VND", "Fr": "CHF", "S/": "PEN",
    "kr": None, "R": None,
}  # fmt: skip
_UNIT = re.compile(rf"(?<![^\W\d])({'|'.join(_UNITS)}|[A-Z]{{3}})(?![^\W\d])\.?")
_MARKED = re.compile(r"(?i)(?P<a>[CD]R)\.? ?(.*\d.*)|(.*[^a-z])\(?(?P<b>[CD]R|DB|[CDSH])\.?\)?")
_MINUS = str.maketrans("▲△‐‑‒—", "------", "\u200e\u200f")
_COMMA = re.compile(r",\d\d?(?![\d,.])|\.\d{3}[.,]\d|(?:\d{4}|(?<![\d.,])0),\d{3}|,\d{4}")
_POINT = re.compile(r"\.\d\d?(?![\d,.])|,\d{2,3}[.,]\d|(?:\d{4}|(?<![\d.,])0)\.\d{3}|\.\d{4}")
_EITHER = re.compile(r"\d([.,])\d{3}")

type Figure = tuple[Decimal, Direction | None]  # with what a CR or the like says


@lru_cache(65_536)
def figure_in(cell: str, mark: DecimalMark | None = None) -> Figure | None:
    """`mark` counts only where the cell itself leaves it open, as in 3.100."""
    if len(cell) > 60 or not any(map(str.isdigit, cell)):
        return None
    is_comma = ("," in cell or mark == "," or cell.count(".") > 1) and (
        _shown_mark(cell) or mark
    ) == ","
    is_unmarked = cell[-1].isdigit() and cell[0] not in "CDcd"
    if is_unmarked and (value := parse_amount(cell, decimal_comma=is_comma)) is not None:
        return value, None
    way: Direction | None = None
    if found := _MARKED.fullmatch(cell):
        cell = (found[2] or found[3]).rstrip("( ")
        way = "in" if (found["a"] or found["b"])[0] in "CcHh" else "out"
    cell = _UNIT.sub(lambda unit: "" if _is_unit(unit[1]) else unit[0], cell.translate(_MINUS))
    value = parse_amount(re.sub(r"[.,][-–]+$", "", cell.strip()), decimal_comma=is_comma)
    return None if value is None else (abs(value) if way else value, way)


def _is_unit(text: str) -> bool:
    return text in _UNITS or is_currency(text)


def number_in(cell: str, mark: DecimalMark | None = None) -> Decimal | None:
    """A debit is below zero."""
    figure = figure_in(cell, mark)
    return figure and (-figure[0] if figure[1] == "out" else figure[0])


@lru_cache(1024)
def unit_in(text: str, home: str = "") -> str | None:
    """The currency in a heading, or beside a figure."""
    units = (_UNITS.get(unit, unit) for unit in _UNIT.findall(text) if _is_unit(unit))
    return currency_in(text, home) or next(filter(None, units), None)


def _shown_mark(cell: str) -> DecimalMark | None:
    return "," if _COMMA.search(cell) else "." if _POINT.search(cell) else None


def decimal_mark(cells: Iterable[str], currency: str | None) -> tuple[DecimalMark | None, bool]:
    """The likelier mark, if any shows, and whether it is sure."""
    shown, either, has_whole = set[DecimalMark](), list[re.Match[str]](), False
    for cell in set(cells) - BLANKS:
        if mark := _shown_mark(cell):
            shown.add(mark)
        elif found := _EITHER.search(cell):
            either.append(found)
        else:
            has_whole = has_whole or bool(number_in(cell))
    if len(shown) == 1 or not either:
        return min(shown, default=None), True
    own: DecimalMark = "." if either[0][1] == "." else ","
    digits = get_currency_precision(currency) if currency else None
    if digits == 3:
        return own, not shown
    # Whoever writes 50 does not write 3.1 as 3.100.
    is_grouped = has_whole and (digits is not None or any(e[0].endswith("0") for e in either))
    is_usual = own == "," and (has_whole or digits is not None)
    is_whole_currency = digits == 0 or currency in ("IDR", "COP", "HUF")
    return "," if own == "." else ".", not shown and (is_grouped or is_usual or is_whole_currency)
