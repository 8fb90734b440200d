"""Which of day and month comes first, and the year of dates that have none.

No balance shows either, so they have evidence of their own.
"""

import re
from calendar import monthrange
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from lifeloom.features.ledger.statements.dates import ORDERS, parse_day
from lifeloom.features.ledger.statements.reading import DateOrder

IN_TEXT = re.compile(
    r"(?<![\d.,])(?:\d{4} ?[-/.年] ?\d\d? ?[-/.月] ?\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d{4}|\d\d)"
    r"|\d\d?(?:st|nd|rd|th|\.)?[- ]?[^\W\d]{3,12}\.?[-, ]*(?:\d{4}|\d\d)"
    r"|[^\W\d]{3,12}\.? \d\d?,? \d{4}|20\d{6})(?!\d)"
)
_MONTH = re.compile(r"(?<!\d)(20\d\d) ?[-年/._] ?(1[0-2]|0?[1-9])(?!\d)|([^\W\d]{3,12}) (20\d\d)")
_MONTH_FIRST = {"USD", "CNY", "JPY", "KRW", "TWD"}
_EITHER_WAY = {"CAD", "PHP"}
_A_MONTH = timedelta(31)

type Days = dict[DateOrder, list[date]]


@dataclass(frozen=True)
class Dating:
    order: DateOrder
    latest: date  # a date with no year is the last such day up to this
    matters: bool = False  # another order reads other days
    is_sure: bool = True


@dataclass(frozen=True)
class Clues:
    texts: Sequence[str]  # the days of the rows, in order
    pairs: Sequence[tuple[str, str]]  # two dates of one row
    around: str  # the file's name, title and notes
    currency: str | None  # if the file names it
    has_decimal_comma: bool
    names: int  # how many different descriptions the first rows have


def days_in(text: str, order: DateOrder, today: date) -> list[date]:
    return [day for each in IN_TEXT.findall(text) if (day := parse_day(each, order, today))]


def dating_of(clues: Clues, today: date, told: DateOrder | None) -> Dating:
    """An order that was `told` holds unless fewer dates can be read in it."""
    texts, soon = list(dict.fromkeys(clues.texts)), today + timedelta(2)
    latest = {order: _latest(texts, clues.around, order, soon) for order in ORDERS}
    read = {order: [parse_day(text, order, latest[order]) for text in texts] for order in ORDERS}
    fewest = min(days.count(None) for days in read.values())
    fits = {o: list(filter(None, days)) for o, days in read.items() if days.count(None) == fewest}
    matters = len(set(map(tuple, read.values()))) > 1
    if told in fits or not matters or fewest == len(texts):
        order = told if told in fits else next(iter(fits))
        return Dating(order, latest[order], matters)
    fits = _keep(fits, lambda order, days: max(days) <= soon)
    if "ymd" in fits and len(fits) > 1:  # 26/03/14: the years of a statement are near, and recent
        best = min(fits, key=lambda o: (soon - min(fits[o])).days // 366)
        fits = _keep(fits, lambda order, days: (order == "ymd") == (best == "ymd"))
    if len(fits) > 1 and fits["dmy"] != fits["mdy"]:
        order, is_sure = _day_or_month(fits, clues, soon)
        return Dating(order, latest[order], matters, is_sure)
    order = next(iter(fits))
    return Dating(order, latest[order], len(fits) == 1)


def _keep(fits: Days, test: Callable[[DateOrder, list[date]], bool]) -> Days:
    return {order: days for order, days in fits.items() if test(order, days)} or fits


def _span(days: Sequence[date]) -> int:
    return (max(days) - min(days)).days


def _is_sorted(days: list[date]) -> bool:
    return sorted(days) in (days, days[::-1])


def _day_or_month(fits: Days, clues: Clues, soon: date) -> tuple[DateOrder, bool]:
    def reads_the_title(order: DateOrder, days: list[date]) -> bool:
        return len(days_in(clues.around, order, soon)) == len(stated)

    def is_in_the_period(order: DateOrder, days: list[date]) -> bool:
        ends = days_in(clues.around, order, soon)
        return bool(ends) and min(ends) <= min(days) and max(days) <= max(ends)

    def is_posted_soon(order: DateOrder, days: list[date]) -> bool:
        pairs = ([parse_day(text, order, soon) for text in pair] for pair in clues.pairs)
        return all(abs((a - b).days) < 15 for a, b in pairs if a and b)

    stated = max((days_in(clues.around, order, soon) for order in fits), key=len)
    count = len(fits["dmy"])
    for test in (
        reads_the_title,
        is_in_the_period,
        is_posted_soon,
        # Nobody who writes 1.2.2026 or 3,50 puts the month first.
        lambda order, _: order == "dmy" and (clues.has_decimal_comma or "." in clues.texts[0]),
        lambda _, days: count >= 4 and _is_sorted(days),
    ):
        if len(left := _keep(fits, test)) == 1:
            return next(iter(left)), True
    close = min(fits, key=lambda order: (not _is_sorted(fits[order]), _span(fits[order])))
    is_close = count > 1 and _span(fits[close]) < 12
    # Various payments within days, or each on the same day of a different month?
    is_busy = (count >= 5 or (count >= 3 and len(clues.texts) >= 2 * count)) and clues.names > 4
    if not clues.currency or clues.currency in _EITHER_WAY:
        return close, is_close and is_busy
    usual: DateOrder = "mdy" if clues.currency in _MONTH_FIRST else "dmy"
    if is_close:
        return close, is_busy or (close == usual and clues.names > 1)
    return usual, clues.currency == "CNY"


def _latest(texts: list[str], around: str, order: DateOrder, soon: date) -> date:
    """Of the years that the title allows, the one that puts the rows near most of its dates."""
    if not texts or parse_day(texts[0], order, soon) == parse_day(texts[0], order, date.min):
        return soon
    stated = (days_in(around, order, soon) or _month_ends(around, soon))[:30]
    stated = stated or [
        date(int(y), 12, 31) for y in re.findall(r"(?<!\d)20\d\d(?!\d)", around)[:1]
    ]

    def fitness(latest: date) -> tuple[bool, int, int]:
        days = list(filter(None, (parse_day(text, order, latest) for text in texts))) or [soon]
        near = sum(min(days) - _A_MONTH <= day <= max(days) + 2 * _A_MONTH for day in stated)
        return _is_sorted(days), near, -_span(days)

    ends = [min(soon, day + more) for day in stated for more in (timedelta(), _A_MONTH)]
    return max(ends, key=fitness, default=soon)


def _month_ends(text: str, soon: date) -> list[date]:
    firsts = (
        parse_day(f"{year}-{month}-1" if year else f"1 {name} {named_year}", "ymd", soon)
        for year, month, name, named_year in _MONTH.findall(text)
    )
    return [day.replace(day=monthrange(day.year, day.month)[1]) for day in firsts if day]
