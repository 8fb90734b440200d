"""Compares days with and without something, across sources. It shows association, not cause."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cache
from math import sqrt
from statistics import fmean, variance
from typing import Literal

from lifeloom.core.accounts import users
from lifeloom.core.accounts.users import zone_of
from lifeloom.core.app import Tx
from lifeloom.core.language import Language, marked, plural, translate
from lifeloom.core.offers import offered
from lifeloom.features.health import logs, queries, workouts
from lifeloom.features.health.metrics import METRICS, Metric, shown
from lifeloom.features.health.models import LogKind
from lifeloom.services.hooks import MeetingTimes

WINDOW = timedelta(days=180)
MIN_DAYS = 5  # on each side
BUSY_MEETINGS = 4
LATE_HOUR = 21
_NIGHT_ENDS = timedelta(hours=5)  # a drink at one in the morning belongs to the evening before
_DAY = timedelta(days=1)

# For each day on which it is known whether the thing happened: whether it did.
type _Days = dict[date, bool]


@dataclass(frozen=True)
class Comparison:
    factor: str
    metric: str
    unit: str
    verdict: Literal["differs", "no_clear_difference", "too_little_data"]
    days_with: int
    days_without: int
    mean_with: float | None = None  # withheld with too little data
    mean_without: float | None = None


def _nights_after(happened: set[date]) -> _Days:
    """Before the first entry and long after the last, the user was not keeping track."""
    if not happened:
        return {}
    first = min(happened)
    known = (first + n * _DAY for n in range((max(happened) - first).days + 15))
    return {day + _DAY: day in happened for day in known}


def _evenings(tx: Tx, start: date, end: date, kind: LogKind) -> list[datetime]:
    return [each.local_start - _NIGHT_ENDS for each in logs.between(tx, start, end, kind)]


def _alcohol(tx: Tx, start: date, end: date) -> _Days:
    return _nights_after({moment.date() for moment in _evenings(tx, start, end, "alcohol")})


def _late_meals(tx: Tx, start: date, end: date) -> _Days:
    """Only days with a logged meal tell."""
    meals, late = _evenings(tx, start, end, "meal"), LATE_HOUR - _NIGHT_ENDS.seconds // 3600
    return {moment.date() + _DAY: moment.hour >= late for moment in meals}  # the last one counts


def _workouts(tx: Tx, start: date, end: date) -> _Days:
    return _nights_after(workouts.days_with_one(tx, start, end))


def _meetings(tx: Tx, start: date, end: date) -> _Days:
    """Weekdays only, or the weekend would pass for the effect of an empty calendar."""
    zone = zone_of(tx)
    starts = (at for each in offered(MeetingTimes) for at in each.between(tx, start, end + _DAY))
    counts = Counter(at.astimezone(zone).date() for at in starts)
    if not counts:
        return {}
    known = (min(counts) + n * _DAY for n in range((max(counts) - min(counts)).days + 1))
    return {day: counts[day] >= BUSY_MEETINGS for day in known if day.weekday() < 5}


_FACTORS: dict[str, tuple[str, Callable[[Tx, date, date], _Days], tuple[str, ...]]] = {
    "alcohol": (
        marked("$metric after alcohol"),
        _alcohol,
        ("sleep", "sleep_score", "hrv", "resting_heart_rate"),
    ),
    "meetings": (marked("$metric on weekdays with four or more meetings"), _meetings, ("stress",)),
    "late_meal": (marked("$metric after a meal from 21:00 on"), _late_meals, ("sleep",)),
    "workout": (marked("$metric after a day with a workout"), _workouts, ("sleep",)),
}


def compare(tx: Tx, end: date) -> list[Comparison]:
    """Over the half year up to `end`. A pair for which either side has no data is left out."""
    start, today, found = end - WINDOW, users.today(tx), []
    values_of = cache(lambda name: queries.values(tx, METRICS[name], start, end))
    for factor, (_, find_days, names) in _FACTORS.items():
        measured = [METRICS[name] for name in names if values_of(name)]
        days = find_days(tx, start, end) if measured else {}
        for metric in measured if any(days.values()) else ():
            values = values_of(metric.name)
            sides: tuple[list[float], list[float]] = [], []
            for each in values:
                is_alike = each.is_apple == values[0].is_apple
                if each.date in days and is_alike and (metric.is_nightly or each.date < today):
                    sides[not days[each.date]].append(each.value)
            found.append(_compared(factor, metric, *sides))
    return found


def _compared(
    factor: str, metric: Metric, with_it: list[float], without: list[float]
) -> Comparison:
    """Welch's test at about 5%, with the smaller side's degrees of freedom."""
    names, sizes = (factor, metric.name, metric.unit), (len(with_it), len(without))
    if min(sizes) < MIN_DAYS:
        return Comparison(*names, "too_little_data", *sizes)
    means = round(fmean(with_it), 3), round(fmean(without), 3)
    error = sqrt(sum(variance(side) / len(side) for side in (with_it, without)))
    critical = 1.96 + 3.3 / (min(sizes) - 1)  # at or just above Student's t
    is_clear = abs(means[0] - means[1]) > max(critical * error, metric.noise / 2)
    return Comparison(*names, "differs" if is_clear else "no_clear_difference", *sizes, *means)


def subject(language: Language, comparison: Comparison) -> str:
    metric = translate(language, METRICS[comparison.metric].title)
    return translate(language, _FACTORS[comparison.factor][0], metric=metric)


def result(language: Language, comparison: Comparison) -> str:
    sizes = {"n": comparison.days_with, "others": comparison.days_without}
    if comparison.mean_with is None or comparison.mean_without is None:
        thin = plural(
            "Too little data: $n such day, and $others without. Each side needs $least.",
            "Too little data: $n such days, and $others without. Each side needs $least.",
        )
        return translate(language, thin, least=MIN_DAYS, **sizes)
    differs = marked("$value ($n days), against $other on $others other days.")
    unclear = marked("No clear difference: $value ($n days), and $other on $others other days.")
    template = differs if comparison.verdict == "differs" else unclear
    return translate(
        language,
        template,
        value=shown(language, METRICS[comparison.metric], comparison.mean_with),
        other=shown(language, METRICS[comparison.metric], comparison.mean_without),
        **sizes,
    )


def worded(language: Language, comparison: Comparison) -> str:
    return f"{subject(language, comparison)}: {result(language, comparison)}"
