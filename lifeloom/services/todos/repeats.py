"""When a repeating reminder comes round. It keeps its time on the local clock."""

import calendar
from datetime import UTC, datetime, timedelta, tzinfo
from itertools import count

from lifeloom.services.todos.models import Repeat

_MOST_DAYS = {"daily": 1, "weekdays": 1, "weekly": 7, "monthly": 31, "yearly": 366}
_SATURDAY = 5


def next_after(
    first: datetime, repeat: Repeat, every: int, after: datetime, zone: tzinfo
) -> datetime:
    """The first occurrence later than `after`. The 31st falls on a shorter month's last day."""
    start = first.astimezone(zone)
    step = 1 if repeat == "weekdays" else every
    passed = max((after - first).days // (_MOST_DAYS[repeat] * step) - 1, 0)
    occurrences = (_shifted(start, repeat, number * step) for number in count(passed))
    return next(
        each.astimezone(UTC)
        for each in occurrences
        if each.astimezone(UTC) > after and (repeat != "weekdays" or each.weekday() < _SATURDAY)
    )


def _shifted(start: datetime, repeat: Repeat, steps: int) -> datetime:
    if repeat in ("monthly", "yearly"):
        years, month = divmod(start.month - 1 + steps * (12 if repeat == "yearly" else 1), 12)
        year = start.year + years
        day = min(start.day, calendar.monthrange(year, month + 1)[1])
        return start.replace(year=year, month=month + 1, day=day)
    return start + timedelta(days=steps * _MOST_DAYS[repeat])
