"""Reads an RRULE, and refuses one that is too dense to be an appointment."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import islice
from typing import cast, get_args

from lifeloom.core.errors import InvalidError
from lifeloom.features.calendar.rules import (
    DAY_SECONDS,
    UNIT_SECONDS,
    Days,
    Frequency,
    Numbers,
    Rule,
)

MAX_A_DAY = 96
MAX_IN_A_BURST = 1000  # a denser rule must end within this many
MAX_COUNT = 10_000  # a larger one counts as endless
WEEKDAYS = ["MO", "TU", "WE", "TH", "FR", "SA", "SU"]
_HORIZON = timedelta(days=200 * 366)
_BURST_STEPS = 2 * DAY_SECONDS


def read_rule(text: str, first: datetime, until: Callable[[str], datetime | None]) -> Rule | None:
    """None for a rule that never matches. `until` reads that field as wall-clock time."""
    pairs = (part.partition("=") for part in "".join(text.upper().split()).split(";"))
    fields = {name: value for name, _, value in pairs if value}
    if fields.get("RSCALE", "GREGORIAN") != "GREGORIAN":
        raise InvalidError("It repeats by another calendar than the Gregorian. List its dates.")
    rule = replace(
        _pattern(fields, first), until=until(fields["UNTIL"]) if "UNTIL" in fields else None
    )
    count = max(int(fields.get("COUNT", 0)), 0)
    is_dense = rule.density > MAX_A_DAY
    high = first + (timedelta(_BURST_STEPS // rule.density) if is_dense else _HORIZON)
    starts = rule.starts(first, first, high)
    if is_dense:
        found = list(islice(starts, min(count or MAX_COUNT, MAX_IN_A_BURST + 1)))
        has_ended = 0 < count == len(found) or (rule.until is not None and rule.until <= high)
        if not has_ended or len(found) > MAX_IN_A_BURST:
            raise InvalidError(
                "It repeats more than $n times a day. Make it rarer, or end it sooner.", n=MAX_A_DAY
            )
        return replace(rule, until=found[-1]) if found else None
    found = list(islice(starts, count if 0 < count <= MAX_COUNT else 1))
    if count and len(found) == count:
        return replace(rule, until=found[-1])
    return rule if found or rule.until else None


def _pattern(fields: dict[str, str], first: datetime) -> Rule:
    """What the rule leaves open comes from the first occurrence."""

    def numbers(name: str, low: int, high: int) -> Numbers:
        values = {int(value) for value in fields.get(name, "").split(",") if value}
        if any(not low <= value <= high for value in values):
            raise ValueError(name)
        return tuple(sorted(values - {0} if low < 0 else values))

    def clock(name: str, high: int, size: int, default: int) -> Numbers:
        is_finer = size < UNIT_SECONDS.get(frequency, DAY_SECONDS)
        return numbers(name, 0, high) or ((default,) if is_finer else ())

    if (frequency := fields.get("FREQ", "")) not in get_args(Frequency.__value__):
        raise ValueError("FREQ")
    days = Days(
        numbers("BYMONTH", 1, 12),
        numbers("BYMONTHDAY", -31, 31),
        numbers("BYYEARDAY", -366, 366),
        numbers("BYWEEKNO", -53, 53),
        _weekdays(fields, frequency),
        WEEKDAYS.index(fields.get("WKST", "MO")),
    )
    if not (days.month_days or days.year_days or days.weekdays):
        if frequency == "WEEKLY" or days.weeks:
            days = replace(days, weekdays=((first.weekday(), 0),))
        elif frequency == "MONTHLY":
            days = replace(days, month_days=(first.day,))
        elif frequency == "YEARLY":
            days = replace(days, month_days=(first.day,), months=days.months or (first.month,))
    if frequency == "MONTHLY" and not days.months:  # makes "2TU" count within each month
        days = replace(days, months=tuple(range(1, 13)))
    return Rule(
        cast(Frequency, frequency),
        days,
        max([1, *numbers("INTERVAL", 0, 10**9)]),
        hours=clock("BYHOUR", 23, 3600, first.hour),
        minutes=clock("BYMINUTE", 59, 60, first.minute),
        seconds=clock("BYSECOND", 59, 1, first.second),
        positions=numbers("BYSETPOS", -366, 366),
    )


def _weekdays(fields: dict[str, str], frequency: str) -> tuple[tuple[int, int], ...]:
    has_places = frequency in ("YEARLY", "MONTHLY")
    found = {
        (WEEKDAYS.index(day[-2:]), int(day[:-2] or 0) if has_places else 0)
        for day in fields.get("BYDAY", "").split(",")
        if day
    }
    last = 5 if frequency == "MONTHLY" or "BYMONTH" in fields else 53
    if any(abs(place) > last for _, place in found):
        raise ValueError("BYDAY")
    return tuple(sorted(found))
