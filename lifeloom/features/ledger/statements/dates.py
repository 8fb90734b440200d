"""Dates as statements write them, and which of day and month comes first."""

import re
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta, tzinfo
from functools import lru_cache

from lifeloom.features.ledger.statements.reading import DateOrder
from lifeloom.features.ledger.statements.statement import QuestionError

NOON = time(12)  # a day with no time is dated here, amid the times that it may stand for
_MONTH_NAMES = (
    "jan ene|feb fév|mar mär mrt|apr avr abr|may mai mei|jun|jul|aug ago aoû|sep|oct okt|nov"
    "|dec dez dic déc"
)
MONTHS = {n: i for i, names in enumerate(_MONTH_NAMES.split("|"), 1) for n in names.split()}
_CLOCK = re.compile(
    r"(?:^|[ T,日]+|(?<=\d{8}))(?P<half>[上下]午)? "
    r"?(\d\d?)[:时](\d\d)分?(?::?(\d\d)秒?(?:\.\d+)?)? ?(?P<m>[ap]m)? ?(?P<zone>Z|UTC|GMT"
    r"|[-+]\d\d:?\d\d)?(?: [A-Z]{3,4})?$",
    re.I,
)
_NUMERIC = re.compile(r"(\d{4}|\d\d?) ?[-/.年月] ?(\d\d?)(?: ?[-/.月] ?(\d{4}|\d\d?))?[日.]?")
_NAMED = re.compile(
    r"(?:[a-z]{3,9},? )??(?:(\d\d?)(?:st|nd|rd|th)?[-/. ]*([^\W\d]{3,9})\.?"
    r"|([^\W\d]{3,9})[-/. ]+(\d\d?)(?:st|nd|rd|th)?\b)(?:[-/, ']*(\d{4}|\d\d))?",
    re.I,
)
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)  # noqa: DTZ001 (a cell has no zone)
_DAY_FIRST_CURRENCIES = {"AED", "AUD", "BRL", "CHF", "EUR", "GBP", "HKD", "INR", "NZD", "SGD"}


def split_moment(cell: str) -> tuple[str, time | None]:
    """The part that is the day, and the time if there is one."""
    if len(cell) == 19 and cell[10] == " " and cell[13] == cell[16] == ":":
        try:
            return cell[:10], time.fromisoformat(cell[11:])
        except ValueError:
            return cell, None
    if len(cell) > 40:
        return "", None
    if re.fullmatch(r"[3-6]\d{4}(\.\d+)?", cell):  # a spreadsheet's count of days
        moment = _SPREADSHEET_EPOCH + timedelta(seconds=round(float(cell) * 86_400))
        return moment.date().isoformat(), moment.time()
    if compact := re.fullmatch(r"(\d{8}) ?(\d\d)(\d\d)(\d\d)", cell):
        cell = "{} {}:{}:{}".format(*compact.groups())
    if not (found := _CLOCK.search(cell)):
        return cell, None
    hour, half = int(found[2]), (found["m"] or found["half"] or "").lower()
    hour = hour % 12 + 12 * (half in ("pm", "下午")) if half else hour
    offset = (found["zone"] or "").upper().replace("UTC", "Z").replace("GMT", "Z")
    try:
        return cell[: found.start()], time.fromisoformat(
            f"{hour:02}:{found[3]}:{found[4] or '00'}{offset}"
        )
    except ValueError:
        return cell, None


def parse_clock(cell: str) -> time | None:
    """A column of times alone, such as 18:53:19 or 185319."""
    if cell.isdigit() and len(cell) in (5, 6):
        cell = f"{cell[:-4]}:{cell[-4:-2]}:{cell[-2:]}"
    day, clock = split_moment(cell)
    return None if day else clock


@lru_cache(16_384)
def parse_day(text: str, order: DateOrder, latest: date) -> date | None:
    """A day with no year is the last such day up to `latest`."""
    year: str | None
    if len(text) == 8 and text.isdigit():
        year, month, day = text[:4], text[4:6], text[6:]
    elif found := _NUMERIC.fullmatch(text):
        a, b, c = found.groups()
        if len(a) == 4 or (order == "ymd" and c and len(c) < 4):
            year, month, day = a, b, c or "0"
        else:
            year, month, day = (c, b, a) if order == "dmy" and "月" not in text else (c, a, b)
    elif found := _NAMED.fullmatch(text):
        number = MONTHS.get((found[2] or found[3])[:3].lower(), 0)
        year, month, day = found[5], str(number), found[1] or found[4]
    else:
        return None
    if not year:
        year = str(latest.year - ((int(month), int(day)) > (latest.month, latest.day)))
    try:
        full = int(year) + (0 if len(year) == 4 else 2000 if int(year) < 70 else 1900)
        return date(full, int(month), int(day)) if 1970 <= full <= 2100 else None
    except ValueError:
        return None


def is_date(cell: str) -> bool:
    """Whether it looks like one in any order. 12.10 is taken for an amount."""
    day, latest = split_moment(cell)[0], date(2024, 12, 31)
    if re.fullmatch(r"\d+\.\d+|\d{5}", cell):
        return False
    return bool(parse_day(day, "dmy", latest) or parse_day(day, "mdy", latest))


def at(day: date, clock: time | None, zone: tzinfo) -> tuple[datetime, bool]:
    """The moment, and whether its time is known. Midnight is what files write for none."""
    if clock is None or not (clock.hour or clock.minute or clock.second):
        return datetime.combine(day, NOON, zone), False
    return datetime.combine(day, clock, clock.tzinfo or zone), True


def order_of(
    texts: Sequence[str], latest: date, told: DateOrder | None, currency: str | None
) -> DateOrder:
    """`texts` are the days of the rows, in order. What they prove beats what was `told`."""
    distinct = list(dict.fromkeys(texts))
    orders: tuple[DateOrder, ...] = ("dmy", "mdy", "ymd")
    read = {order: [parse_day(text, order, latest) for text in distinct] for order in orders}
    fewest = min(days.count(None) for days in read.values())
    fits = {o: list(filter(None, days)) for o, days in read.items() if days.count(None) == fewest}
    if told in fits:
        return told
    fits = {o: days for o, days in fits.items() if max(days, default=latest) <= latest} or fits
    if "dmy" not in fits or "mdy" not in fits or fits["dmy"] == fits["mdy"]:
        spans = {
            o: max(days, default=latest) - min(days, default=latest) for o, days in fits.items()
        }
        is_year_first = "ymd" in fits and (
            currency == "CNY" or max(spans.values()) > spans["ymd"] + timedelta(days=730)
        )
        return "ymd" if is_year_first else next(iter(fits))
    fits.pop("ymd", None)
    in_order = [o for o, days in fits.items() if sorted(days) in (days, days[::-1])]
    if len(in_order) == 1 and len(distinct) >= 4:
        return in_order[0]
    # Several payments on each of three days running, or on one day in each of three months?
    running = [o for o, days in fits.items() if (max(days) - min(days)).days < 12]
    if len(running) == 1 and len(distinct) >= 3 and len(texts) >= 2 * len(distinct):
        return running[0]
    if currency == "CNY":
        return "mdy"
    example = next(t for t, a, b in zip(distinct, read["dmy"], read["mdy"], strict=True) if a != b)
    if "." in example or (
        currency in _DAY_FIRST_CURRENCIES and "dmy" in in_order and len(distinct) > 5
    ):
        return "dmy"
    raise QuestionError(
        "In $date, the day or the month may come first. Say which under Money, Imports.",
        date=example,
    ).about("date_order")
