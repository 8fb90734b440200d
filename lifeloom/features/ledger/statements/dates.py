"""Dates as statements write them."""

import re
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from functools import cache, lru_cache

from babel.dates import get_month_names

from lifeloom.features.ledger.statements.headings import folded
from lifeloom.features.ledger.statements.reading import DateOrder

NOON = time(12)  # a day with no time is dated here, amid the times that it may stand for
ORDERS: tuple[DateOrder, ...] = ("dmy", "mdy", "ymd")
_MONTH_NAMES = (
    "jan ene|feb fév|mar mär mrt|apr avr abr|may mai mei|jun|jul|aug ago aoû|sep|oct okt|nov"
    "|dec dez dic déc"
)
MONTHS = {n: i for i, names in enumerate(_MONTH_NAMES.split("|"), 1) for n in names.split()}
_CLOCK = re.compile(
    r"(?:^| at | - |[ T,日]+|(?<=\d{8}))(?P<half>[上下]午)? "
    r"?(\d\d?)[:时](\d\d)分?(?::?(\d\d)秒?(?:\.\d+)?)? ?(?P<m>[ap]m)? ?(?P<zone>Z|UTC|GMT"
    r"|[-+]\d\d:?\d\d)?(?: [A-Z]{3,4})?$",
    re.I,
)
_NUMERIC = re.compile(
    r"(\d{1,4}) ?[-/.年月년 ] ?(\d\d?)(?: ?[-/.月월' ] ?(\d{4}|\d\d?))?[日일.]?(?: ?\(\w+\))?"
)
_NAMED = re.compile(
    r"(?:[^\W\d]{2,9}\.?,? )??(?:(\d\d?)(?:st|nd|rd|th|er)?[-/. ]*(?:de )?([^\W\d]{3,12})\.?"
    r"|([^\W\d]{3,12})[-/. ]*(\d\d?)(?:st|nd|rd|th)?\b)(?:(?: de)?[-/, ']*(\d{4}|\d\d))?(?: г\.)?",
    re.I,
)
_LANGUAGES = "en de fr es pt it nl sv da nb pl tr id ms ro hu ru uk el cs"
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)  # noqa: DTZ001 (a cell has no zone)


@cache
def _months() -> dict[str, int]:
    """Where two languages differ on a name, the earlier has it."""
    return MONTHS | {
        folded(name).rstrip("."): number
        for language in reversed(_LANGUAGES.split())
        for width in ("wide", "abbreviated")
        for number, name in get_month_names(width, locale=language).items()
    }


def split_moment(cell: str) -> tuple[str, time | None]:
    """The part that is the day, and the time if there is one."""
    if len(cell) == 19 and cell[10] == " " and cell[13] == cell[16] == ":":
        try:
            return cell[:10], time.fromisoformat(cell[11:])
        except ValueError:
            return cell, None
    if len(cell) == 10 and not cell.isdigit() and ":" not in cell and not cell[:5].isdigit():
        return cell, None
    if len(cell) > 40:
        return "", None
    if re.fullmatch(r"[3-6]\d{4}(\.\d+)?", cell):  # a spreadsheet's count of days
        moment = _SPREADSHEET_EPOCH + timedelta(seconds=round(float(cell) * 86_400))
        return moment.date().isoformat(), moment.time()
    if re.fullmatch(r"1\d{9}(\d{3})?", cell):  # Unix time
        moment = datetime.fromtimestamp(int(cell[:10]), UTC)
        return moment.date().isoformat(), moment.timetz()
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
    if text.isdigit() and len(text) in (6, 8):
        is_year_first = len(text) == 8 and text[:2] in ("19", "20") and text[4:6] < "13"
        text = re.sub(r"(....)(..)" if is_year_first else r"^(..)(..)", r"\1-\2-", text, count=1)
    if found := _NUMERIC.fullmatch(text):
        a, b, c = found.groups()
        if len(a) > 2 or ((order == "ymd" or "年" in text) and c and len(c) < 4):
            year, month, day = a, b, c or "0"
        else:
            year, month, day = (c, b, a) if order == "dmy" and "月" not in text else (c, a, b)
    elif found := _NAMED.fullmatch(text):
        name = folded(found[2] or found[3])
        number = MONTHS.get(name) or (9 if name == "sept" else _months().get(name, 0))
        year, month, day = found[5], str(number), found[1] or found[4]
    else:
        return None
    if not year:
        year = str(latest.year - ((int(month), int(day)) > (latest.month, latest.day)))
    try:
        full = _full_year(year)
        return date(full, int(month), int(day)) if 1970 <= full <= 2100 else None
    except ValueError:
        return None


def _full_year(year: str) -> int:
    """Taiwan counts from 1912, and Thailand from 543 BC."""
    number = int(year)
    if len(year) < 3:
        return number + (2000 if number < 70 else 1900)
    return number + 1911 if len(year) == 3 else number - 543 if number > 2500 else number


@lru_cache(16_384)
def is_date(cell: str, *, is_expected: bool = False) -> bool:
    """In any order. Unless a date is expected, 12.10 and 46000 are taken for amounts."""
    if not is_expected and re.fullmatch(r"\d+[. ]\d+|\d{5,6}|\d{10}|\d{13}", cell):
        return False
    day, latest = split_moment(cell)[0], date(2024, 12, 31)
    return any(parse_day(day, order, latest) for order in ORDERS)


def at(day: date, clock: time | None, zone: tzinfo) -> tuple[datetime, bool]:
    """The moment, and whether its time is known. Midnight is what files write for none."""
    if clock is None or not (clock.hour or clock.minute or clock.second):
        return datetime.combine(day, NOON, zone), False
    return datetime.combine(day, clock, clock.tzinfo or zone), True
