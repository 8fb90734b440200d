"""What is usual for this person, and the days that depart from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from statistics import median
from uuid import UUID

from lifeloom.core.accounts import users
from lifeloom.core.app import Tx
from lifeloom.core.language import Language, marked, translate
from lifeloom.features.health import queries
from lifeloom.features.health.metrics import METRICS, Metric, shown
from lifeloom.features.health.queries import Value

WINDOW = timedelta(days=60)
MIN_DAYS = 14
USUAL, DEPARTS = 1.5, 2.5  # in spreads from the median
_MAD_TO_DEVIATION = 1.4826


@dataclass(frozen=True)
class Baseline:
    metric: str
    median: float
    low: float  # the usual range
    high: float
    spread: float
    days: int


@dataclass(frozen=True)
class Departure:
    date: date
    value: float
    baseline: Baseline
    event_id: UUID


def _baseline(metric: Metric, history: Sequence[Value], day: date, like: Value) -> Baseline | None:
    """From the days before `day`, and from one maker: Apple's HRV is another measure than Garmin's.

    Median and median deviation, so that a week of illness does not become the norm.
    """
    is_apple = like.is_apple
    values = [
        each.value
        for each in history
        if day - WINDOW <= each.date < day and (metric.is_total or each.is_apple == is_apple)
    ]
    if len(values) < MIN_DAYS:
        return None
    middle = median(values)
    spread = max(_MAD_TO_DEVIATION * median(abs(v - middle) for v in values), metric.noise)
    low, high = max(middle - USUAL * spread, metric.low), min(middle + USUAL * spread, metric.high)
    middle, low, high, spread = (round(each, 3) for each in (middle, low, high, spread))
    return Baseline(metric.name, middle, low, high, spread, len(values))


def baseline(tx: Tx, metric: Metric, day: date) -> Baseline | None:
    """None while there are too few days."""
    history = queries.values(tx, metric, day - WINDOW, day)
    return _baseline(metric, history, day, history[0]) if history else None


def departures(tx: Tx, start: date, end: date) -> list[Departure]:
    """Newest first. Today counts only for what is complete on waking."""
    today, found = users.today(tx), []
    for metric in (each for each in METRICS.values() if each.noise):
        history = queries.values(tx, metric, start - WINDOW, end)
        for each in history:
            if each.date >= start and (metric.is_nightly or each.date < today):
                usual = _baseline(metric, history, each.date, each)
                if usual and abs(each.value - usual.median) >= DEPARTS * usual.spread:
                    found.append(Departure(each.date, each.value, usual, each.event_id))
    return sorted(found, key=lambda each: each.date, reverse=True)


def worded(language: Language, departure: Departure) -> str:
    usual, metric = departure.baseline, METRICS[departure.baseline.metric]
    above = marked("$metric on $day was $value, above your usual $usual (from $n days).")
    below = marked("$metric on $day was $value, below your usual $usual (from $n days).")
    return translate(
        language,
        above if departure.value > usual.median else below,
        metric=translate(language, metric.title),
        day=departure.date,
        value=shown(language, metric, departure.value),
        usual=shown(language, metric, usual.median),
        n=usual.days,
    )
