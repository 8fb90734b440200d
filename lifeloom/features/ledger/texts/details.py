"""Reads the card and the time from a payment's text."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta

from lifeloom.features.ledger.sighting import Timing
from lifeloom.features.ledger.statements.dates import MONTHS, NOON

_CARD = re.compile(
    r"(?:尾号|尾號|尾[数數]|末四位|末四碼|[账帐]户|钱包|卡号?|您的?(?=\d{4}\D))[为是(:* "
    r"]{0,6}(\d{3,4})(?![\d.,]?\d|[元年])|\b(?:ending|ends)(?: in| with)?[ :#x*.(]*\d?(\d{4}"
    r"|\b\d{3})\b|\b(?:a/c|ac|acct?|account|card|visa|mastercard|amex|checking|chequing|savings)"
    r"\b\.?(?: no\.?| num(?:ber)?)?[ :(#-]*(?:[a-z]{2}|\d*[x*.•]+ ?)?\d*?(\d{4}|(?<=[x*])\d{3})\b"
    r"(?![.,]\d)|(?:[x*•]{2,}|\.{3}) ?\d*?(\d{4})\b|(?<=: )\*(\d{4})(?![\w*#])",
    re.I,
)
_THEIRS = re.compile(r"(?:对方|转出方|收款[人方]|付款[人方]|向(?![您你])).{0,4}$")
_BALANCE = re.compile(r"(?:使用|通过)(花呗|余额宝|零钱通|零钱|白条|[抖美][音团]月付)")
_BANK = re.compile(r"【([^】]{2,12})】|^\[([^]]{2,12})\]")
_CHINESE_TIME = re.compile(
    r"(?:(?:(\d{4})年)?(\d\d?)月)?(\d\d?)日 ?(?:(\d\d?)[:时点](\d\d?)(?:[:分](\d\d)(?![\d.元]))?)?"
)
_DATE = re.compile(
    r"(?<![\d.,])(\d{4}|\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d?)(?!\d)"
    r"|\b(\d\d?)[- ]?([a-z]{3})[a-z]*[-, ]*(\d{4}|\d\d)\b(?!:)|\b([a-z]{3})[a-z]*\.? (\d\d?),? "
    r"(\d{4})",
    re.I,
)
_CLOCK = re.compile(r"[ ,T]*(\d\d?):(\d\d)(?::(\d\d))?(?! ?[ap]m|:)", re.I)
_DAY = timedelta(days=1)


def card_of(text: str) -> str:
    for found in _CARD.finditer(text):
        if not _THEIRS.search(text, max(0, found.start() - 8), found.start()):
            return next(filter(None, found.groups()))
    return balance[1] if (balance := _BALANCE.search(text)) else ""


def account_of(text: str, card: str) -> str:
    if card and not card.isdigit():
        return card
    bank = next(filter(None, found.groups())) if (found := _BANK.search(text)) else ""
    return f"{bank if len(bank) < 9 else ''} ••{card}".strip() if card else ""


def time_of(text: str, received: datetime) -> tuple[datetime, Timing]:
    """`received` is in the user's zone. It stands in for whatever the text leaves out."""
    past = [each for each in _stated(text, received) if each[0] <= received + _DAY]
    if not past:
        return received, "exact"
    moment, has_time = max(past)
    if has_time:
        return moment, "exact"
    is_fresh = abs(received - moment) <= timedelta(hours=18)  # the bank's zone may be another
    return (received, "exact") if is_fresh else (moment, "day")


def _stated(text: str, received: datetime) -> Iterator[tuple[datetime, bool]]:
    """Each reading of the text's date, and whether it has a time."""
    days, clock = list[tuple[int, int, int]](), tuple[str | None, ...]()
    if (found := _CHINESE_TIME.search(text)) and (found[2] or found[4]):
        year, month, day, clock = found[1], found[2], int(found[3]), found.groups()[3:]
        if month:
            years = [int(year)] if year else [received.year + step for step in (-1, 0, 1)]
            days = [(each, int(month), day) for each in years]
        else:
            days = [(m.year, m.month, day) for m in (received, received.replace(day=1) - _DAY)]
    elif found := _DATE.search(text):
        days = _readings(found)
        if len(found[1] or "") == 4 and (after := _CLOCK.match(text, found.end())):
            clock = after.groups()
    has_time = bool(clock and clock[0])
    hour, minute, second = (int(n or 0) for n in clock) if has_time else (NOON.hour, 0, 0)
    for ymd in days:
        with suppress(ValueError):
            moment = datetime(*ymd, hour, minute, second, tzinfo=received.tzinfo)
            if moment.year >= 1990:
                yield moment, has_time


def _readings(found: re.Match[str]) -> list[tuple[int, int, int]]:
    if found[1]:
        a, b, c = map(int, found.groups()[:3])
        days = [(a, b, c)] if a > 31 else [(c, b, a), (c, a, b)]
    else:
        day, name, year = found.group(4, 5, 6) if found[4] else found.group(8, 7, 9)
        days = [(int(year), MONTHS.get(name.lower(), 0), int(day))]
    return [(year if year > 99 else 2000 + year, month, day) for year, month, day in days]
