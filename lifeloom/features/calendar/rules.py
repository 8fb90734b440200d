"""Expands recurrence rules, in wall-clock time.

dateutil picks the days of one year. Left to itself it would walk from a rule's first day to the
range asked for, and on to the year 9999 for a rule that never matches.
"""

from array import array
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from itertools import groupby, product
from typing import Literal

type Frequency = Literal["YEARLY", "MONTHLY", "WEEKLY", "DAILY", "HOURLY", "MINUTELY", "SECONDLY"]
type Numbers = tuple[int, ...]

DAY_SECONDS = 86_400
UNIT_SECONDS = {"HOURLY": 3600, "MINUTELY": 60, "SECONDLY": 1}


@dataclass(frozen=True)
class Days:
    """Which days of a year qualify. An empty field allows all."""

    months: Numbers = ()
    month_days: Numbers = ()
    year_days: Numbers = ()
    weeks: Numbers = ()
    weekdays: tuple[tuple[int, int], ...] = ()  # each with its place in the month or year, or 0
    week_start: int = 0


@dataclass(frozen=True)
class Rule:
    frequency: Frequency
    days: Days = Days()
    interval: int = 1
    until: datetime | None = None  # a COUNT is turned into this
    hours: Numbers = ()
    minutes: Numbers = ()
    seconds: Numbers = ()
    positions: Numbers = ()

    @property
    def density(self) -> int:
        """How many times of day must be tried on a day that qualifies."""
        steps = -(-DAY_SECONDS // (self._unit * self.interval))
        hours, minutes, seconds = self._within_unit
        return steps * len(hours) * len(minutes) * len(seconds)

    def starts(self, first: datetime, low: datetime, high: datetime) -> Iterator[datetime]:
        """In order, from `low` to `high` inclusive, for a series that begins at `first`."""
        low, high = max(low, first), min(high, self.until or high)
        if low > high:
            return
        offsets = [h * 3600 + m * 60 + s for h, m, s in product(*self._within_unit)]
        expand = self._by_clock if self.frequency in UNIT_SECONDS else self._by_calendar
        for day, second in expand(first, low.date(), high.date(), offsets):
            start = datetime.combine(day, time()) + timedelta(seconds=second)
            if start > high:
                return
            if start >= low:
                yield start

    @property
    def _unit(self) -> int:
        return UNIT_SECONDS.get(self.frequency, DAY_SECONDS)

    @property
    def _within_unit(self) -> list[Numbers]:
        """Fields finer than the frequency add times; the others only filter."""
        fields = (self.hours, 3600), (self.minutes, 60), (self.seconds, 1)
        return [values if size < self._unit else (0,) for values, size in fields]

    def _by_calendar(
        self, first: datetime, low: date, high: date, offsets: list[int]
    ) -> Iterator[tuple[date, int]]:
        margin = timedelta(366 if self.positions else 0)  # a position counts in a whole period
        origin = self._period(first)
        for period, group in groupby(_days(self.days, low - margin, high + margin), self._period):
            if (period - origin) % self.interval == 0:
                days = list(group)
                for place in self._places(len(days) * len(offsets)):
                    yield days[place // len(offsets)], offsets[place % len(offsets)]

    def _by_clock(
        self, first: datetime, low: date, high: date, offsets: list[int]
    ) -> Iterator[tuple[date, int]]:
        step = self._unit * self.interval
        origin = (first.hour * 3600 + first.minute * 60 + first.second) // self._unit * self._unit
        chosen = [offsets[place] for place in self._places(len(offsets))]
        for day in _days(self.days, low, high):
            earliest = (origin - (day - first.date()).days * DAY_SECONDS) % step
            for unit, offset in product(range(earliest, DAY_SECONDS, step), chosen):
                at = unit + offset
                clock = (self.hours, at // 3600), (self.minutes, at // 60 % 60)
                if all(not ok or value in ok for ok, value in (*clock, (self.seconds, at % 60))):
                    yield day, at

    def _places(self, size: int) -> list[int] | range:
        if not self.positions:
            return range(size)
        return sorted({n - 1 if n > 0 else size + n for n in self.positions if abs(n) <= size})

    def _period(self, day: date) -> int:
        match self.frequency:
            case "YEARLY":
                return day.year
            case "MONTHLY":
                return day.year * 12 + day.month
            case "WEEKLY":
                return (day.toordinal() - 1 - self.days.week_start) // 7
        return day.toordinal()


def day_or_last(day: int) -> Numbers:
    """Of these days of the month, the last that a month has is that day or its own last."""
    return tuple(range(min(day, 28), day + 1))


def _days(days: Days, low: date, high: date) -> Iterator[date]:
    for year in range(low.year, high.year + 1):
        ordinals = _ordinals(days, year)
        for ordinal in ordinals[bisect_left(ordinals, low.toordinal()) :]:
            if (day := date.fromordinal(ordinal)) > high:
                return
            yield day


@lru_cache(4096)
def _ordinals(days: Days, year: int) -> "array[int]":
    from dateutil import rrule

    # Apart, because dateutil takes "MO,1TU" to mean days that are both.
    plain = [rrule.weekday(day) for day, place in days.weekdays if not place]
    placed = [rrule.weekday(day, place) for day, place in days.weekdays if place]
    found = {
        day.toordinal()
        for weekdays in list(filter(None, [plain, placed])) or [list(rrule.weekdays)]
        for day in rrule.rrule(
            rrule.YEARLY,
            date(year, 1, 1),
            interval=10_000,  # so that it ends with the year
            wkst=days.week_start,
            bymonth=days.months or None,
            bymonthday=days.month_days or None,
            byyearday=days.year_days or None,
            byweekno=days.weeks or None,
            byweekday=weekdays,
        )
    }
    return array("i", sorted(found))
