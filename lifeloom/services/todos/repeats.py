"""When a repeating to-do comes round. Times are on the user's own clock, without a zone."""

from datetime import datetime, timedelta
from itertools import count

from dateutil.relativedelta import relativedelta

from lifeloom.services.todos.models import Repeat

_MOST_DAYS = {"daily": 1, "weekdays": 1, "weekly": 7, "monthly": 31, "yearly": 366}
_MONTHS = {"monthly": 1, "yearly": 12}
_SATURDAY = 5


def next_after(first: datetime, repeat: Repeat, every: int, after: datetime) -> datetime:
    """The first occurrence later than `after`. The 31st falls on a shorter month's last day."""
    step = 1 if repeat == "weekdays" else every
    passed = max((after - first).days // (_MOST_DAYS[repeat] * step) - 1, 0)
    occurrences = (_shifted(first, repeat, number * step) for number in count(passed))
    return next(
        each
        for each in occurrences
        if each > after and (repeat != "weekdays" or each.weekday() < _SATURDAY)
    )


def _shifted(first: datetime, repeat: Repeat, steps: int) -> datetime:
    if repeat in _MONTHS:
        return first + relativedelta(months=steps * _MONTHS[repeat])
    return first + timedelta(days=steps * _MOST_DAYS[repeat])
