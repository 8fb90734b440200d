"""Finds the periods that a query names, in English or Chinese: "last March", "上周", "3 May 2023".

A date without a year means its latest occurrence, since searches look back.
"""

import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from datetime import date, timedelta
from typing import NamedTuple

type _Days = tuple[date, date]
type _Reader = Callable[[re.Match[str], date], _Days]

_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_WEEKDAYS = "mon tue wed thu fri sat sun".split()  # noqa: SIM905
_NUMBERS = "one two three four five six seven eight nine ten".split()  # noqa: SIM905
_SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
_SEASONS |= {"春": 3, "夏": 6, "秋": 9, "冬": 12}
_UNITS = {"天": "day", "周": "week", "星期": "week", "礼拜": "week", "月": "month", "年": "year"}
_SHIFTS = {"last": -1, "this": 0, "next": 1, "上上": -2, "上": -1, "这": 0, "本": 0, "下": 1}
_SHIFTS |= {"大前": -3, "前": -2, "去": -1, "昨": -1, "今": 0, "明": 1, "后": 2}
_DAY_WORDS = {"day before yesterday": -2, "yesterday": -1, "last night": -1, "tomorrow": 1}

_MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_DAY = r"(?P<day>[0-3]?[0-9])(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>(?:19|20)[0-9]{2})"
_SEASON = "(?P<season>spring|summer|autumn|fall|winter)"
_WEEKDAY = "(?P<weekday>(?:mon|tues|wednes|thurs|fri|satur|sun)day)"
_COUNT = rf"(?P<count>[0-9]{{1,3}}|a|{'|'.join(_NUMBERS)})"
_UNIT = "(?P<unit>day|week|month|year)s?"
_ZH_NUMBER = "(?:[0-9]{1,3}|[一二两三四五六七八九]?十[一二三四五六七八九]?|[一二两三四五六七八九])"
# 目前年收入 has no 前年, and 之前天气 no 前天.
_WORD_START = "(?!(?<=[目提之当])(?<![项节]目)前|(?<=如)今|(?<=过)去|(?<=之)后)"
_ZH_YEAR = rf"(?:{_YEAR}|{_WORD_START}(?P<years>前|去|今|明)) ?年"
_ZH_UNIT = "个?(?P<unit>天|周|星期|礼拜|月|年)"
_ZH_WEEK = "个?(?:周|星期|礼拜)"


class Period(NamedTuple):
    """The days from `start` up to but excluding `end`, and the words that named them."""

    start: date
    end: date
    phrase: str


def periods(query: str, today: date) -> list[Period]:
    """The periods named in `query`, where `today` is the date in the user's zone."""
    text = unicodedata.normalize("NFKC", query).lower()
    found = []
    for pattern, read in _RULES:
        for match in pattern.finditer(text):
            try:
                found.append(Period(*read(match, today), match[0]))
            except (ValueError, OverflowError):  # No such date, such as 31 June.
                continue
            text = text[: match.start()] + "|" * len(match[0]) + text[match.end() :]
    return found


def undated(query: str, named: list[Period]) -> str:
    """`query` without the words that name periods, unless nothing else is left."""
    rest = query
    for period in named:
        phrase = rf"(?:\b(?:on|in|during|of) )?{re.escape(period.phrase)}"
        rest = re.sub(phrase, "", rest, count=1, flags=re.IGNORECASE)
    return rest.strip() if re.search(r"\w", rest) else query


def _number(word: str) -> int:
    if word.isdigit():
        return int(word)
    if word.isascii():
        return 1 if word == "a" else _NUMBERS.index(word) + 1
    tens, ten, ones = word.replace("两", "二").rpartition("十")
    digit = "零一二三四五六七八九".index
    return (digit(tens or "一") * 10 if ten else 0) + digit(ones or "零")


def _months(year: int, month: int, count: int = 1) -> _Days:
    first, last = year * 12 + month - 1, year * 12 + month - 1 + count
    return date(first // 12, first % 12 + 1, 1), date(last // 12, last % 12 + 1, 1)


def _shifted(today: date, unit: str, shift: int) -> _Days:
    """The calendar day, week, month or year `shift` away from the current one."""
    match _UNITS.get(unit, unit):
        case "day":
            return today + timedelta(shift), today + timedelta(shift + 1)
        case "week":
            monday = today + timedelta(7 * shift - today.weekday())
            return monday, monday + timedelta(7)
        case "weekend":
            monday, end = _shifted(today, "week", shift)
            return monday + timedelta(5), end
        case "month":
            return _months(today.year, today.month + shift)
        case _:
            return _months(today.year + shift, 1, 12)


def _calendar(match: re.Match[str], today: date) -> _Days:
    parts = match.groupdict()

    def within(year: int) -> _Days:
        if season := parts.get("season"):
            return _months(year, _SEASONS[season], 3)
        if not (name := parts.get("month")):
            return _months(year, 1, 12)
        month = _MONTHS.index(name[:3]) + 1 if name[:3] in _MONTHS else _number(name)
        day = date(year, month, _number(parts.get("day") or "1"))
        return (day, day + timedelta(1)) if parts.get("day") else _months(year, month)

    if parts.get("year"):
        return within(int(parts["year"]))
    if parts.get("years"):
        return within(today.year + _SHIFTS[parts["years"]])
    candidates = []
    for year in range(today.year - 4, today.year + 2):  # Far enough back to hold a 29 February.
        with suppress(ValueError):
            candidates.append(within(year))
    match parts.get("shift"):
        case "last":
            return max(days for days in candidates if days[1] <= today)
        case "next":
            return min(days for days in candidates if days[0] > today)
        case "this":
            return next((d for d in candidates if d[0] <= today < d[1]), within(today.year))
        case _:
            return max(days for days in candidates if days[0] <= today)


def _relative(match: re.Match[str], today: date) -> _Days:
    unit = "weekend" if match["unit"] == "周末" else match["unit"]
    return _shifted(today, unit, _SHIFTS[match["shift"]])


def _day_word(match: re.Match[str], today: date) -> _Days:
    shift = _SHIFTS[match["shift"]] if match.lastgroup else _DAY_WORDS.get(match[0], 0)
    return _shifted(today, "day", shift)


def _ago(match: re.Match[str], today: date) -> _Days:
    return _shifted(today, match["unit"], -_number(match["count"]))


def _recent(match: re.Match[str], today: date) -> _Days:
    unit = _UNITS.get(match["unit"], match["unit"])
    days = {"day": 1, "week": 7, "month": 31, "year": 366}[unit] * _number(match["count"] or "1")
    return today - timedelta(days), today + timedelta(1)


def _weekday(match: re.Match[str], today: date) -> _Days:
    name, shift = match["weekday"], match["shift"]
    english = name.isascii()
    weekday = _WEEKDAYS.index(name[:3]) if english else min("一二三四五六日天".index(name), 6)
    if not shift:
        return _shifted(today, "day", -((today.weekday() - weekday) % 7))
    if shift == "last":  # The latest one before today; 上周五 is always in the week before.
        return _shifted(today, "day", -((today.weekday() - weekday) % 7 or 7))
    return _shifted(today, "day", 7 * _SHIFTS[shift] + weekday - today.weekday())


def _rule(pattern: str, read: _Reader) -> tuple[re.Pattern[str], _Reader]:
    """A rule whose Latin words and digits are not part of longer ones."""
    edge = "(?:(?<![a-z0-9])|(?![a-z0-9]))"
    return re.compile(f"{edge}(?:{pattern}){edge}"), read


# Longer forms come first, because a match hides its words from later rules.
_RULES = [
    _rule(rf"{_YEAR}[-/.](?P<month>[01]?[0-9])[-/.](?P<day>[0-3]?[0-9])", _calendar),
    _rule(rf"(?<!-){_YEAR}[-/](?P<month>[01][0-9])(?![-/])", _calendar),
    _rule(rf"{_DAY} (?:of )?{_MONTH}(?:,? ?{_YEAR})?", _calendar),
    _rule(rf"{_MONTH} {_DAY}(?:(?:, ?| ){_YEAR})?", _calendar),
    _rule(rf"{_MONTH},? (?:of )?{_YEAR}", _calendar),
    _rule(rf"{_MONTH} (?:of )?(?P<years>last|this|next) year", _calendar),
    _rule(rf"{_SEASON},? (?:of )?{_YEAR}", _calendar),
    # "May" and "march" are ordinary words too, so a lone month needs a word before it.
    _rule(
        rf"(?:(?P<shift>last|this|next)|in|during|of|from|early|late|mid)[ -]{_MONTH}", _calendar
    ),
    _rule(rf"(?:(?P<shift>last|this|next)|(?:in|during|over)(?: the)?) {_SEASON}", _calendar),
    _rule(rf"(?:in|during|of|from) {_YEAR}(?!-)", _calendar),
    _rule(rf"{_COUNT} {_UNIT} ago", _ago),
    _rule(rf"(?:past|last(?= \w+ [dwmy]\w+s)) (?:{_COUNT} )?{_UNIT}", _recent),
    _rule(r"(?P<shift>last|this|next) (?P<unit>weekend|week|month|year)(?! of| before)", _relative),
    _rule(rf"(?:(?P<shift>last|this|next)|on) {_WEEKDAY}", _weekday),
    _rule(rf"{'|'.join(_DAY_WORDS)}|today|tonight|this (?:morning|afternoon|evening)", _day_word),
    _rule(rf"(?:最近|过去|近) ?(?P<count>{_ZH_NUMBER}) ?{_ZH_UNIT}", _recent),
    _rule(
        rf"(?:{_ZH_YEAR} ?)?(?P<month>{_ZH_NUMBER}) ?月份?(?: ?(?P<day>{_ZH_NUMBER}) ?[日号])?",
        _calendar,
    ),
    _rule(rf"(?:{_ZH_YEAR})?(?P<season>[春夏秋冬])[天季]", _calendar),
    _rule(rf"(?P<count>{_ZH_NUMBER}) ?{_ZH_UNIT}[以之]?前", _ago),
    _rule(_ZH_YEAR, _calendar),
    _rule(rf"(?P<shift>上上|上|这|本|下)?{_ZH_WEEK}(?P<weekday>[一二三四五六日天])", _weekday),
    _rule(r"(?P<shift>上上|上|这|本|下)个?(?P<unit>周末|周|星期|礼拜|月)", _relative),
    _rule(rf"{_WORD_START}(?P<shift>大前|前|昨|今|明|后)[天日晚早]", _day_word),
]
