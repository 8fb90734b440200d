"""What a parser found. Placeholders and impossible values stop here, and so stay gaps."""

from collections.abc import Callable, Iterable
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from math import isfinite
from statistics import fmean
from typing import Any

from lifeloom.core import clock
from lifeloom.features.health.metrics import METRICS
from lifeloom.features.health.models import Curve, Exercise
from lifeloom.features.health.sports import sport_named
from lifeloom.features.health.zones import name_of_zone

EARLIEST = date(1990, 1, 2)  # before it, a device's clock was not set
SLOTS, SLOT_SECONDS = 96, 900
LONGEST_WORKOUT = timedelta(days=30)


def number(value: object, scale: float = 1) -> float | None:
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        return None
    try:
        result = float(value) * scale
    except (ValueError, OverflowError):
        return None
    return result if isfinite(result) else None


def zone_between(utc: datetime, local: datetime) -> tzinfo | None:
    """From one moment on two clocks, both read as UTC. None if no place is that far off."""
    quarters = round((local - utc) / timedelta(minutes=15))
    return timezone(timedelta(minutes=15 * quarters)) if abs(quarters) <= 14 * 4 else None


def curve_of(points: Iterable[tuple[float, float]]) -> Curve:
    """From pairs of seconds since midnight and a value."""
    slots: list[list[float]] = [[] for _ in range(SLOTS)]
    for seconds, value in points:
        slots[min(max(int(seconds // SLOT_SECONDS), 0), SLOTS - 1)].append(value)
    return [round(fmean(values), 1) if values else None for values in slots]


class Findings:
    def __init__(self, zone: tzinfo = UTC) -> None:
        self.zone = zone  # the user's, for a workout that does not say where it was
        self.values: dict[tuple[str, date], float] = {}
        self.curves: dict[tuple[str, date], Curve] = {}
        self.workouts: dict[datetime, Exercise] = {}
        # Where the values were added up from samples: see `Tally.part`.
        self.part: Callable[[date], dict[str, Any]] | None = None
        self.clock = ""  # the zone that cut the days, if the samples did not have their own
        self._latest = clock.now().date() + timedelta(days=1)

    @property
    def days(self) -> set[date]:
        return {day for _, day in self.values}

    def is_possible(self, day: date) -> bool:
        return EARLIEST <= day <= self._latest

    def put(self, name: str, day: date, value: object, scale: float = 1) -> None:
        metric, found = METRICS[name], number(value, scale)
        if found is not None and metric.low <= found <= metric.high and self.is_possible(day):
            earlier = self.values.get((name, day), found) if metric.is_total else found
            self.values[name, day] = round(max(found, earlier), 4)

    def add_workout(
        self,
        sport: object,
        started_at: datetime,
        seconds: float | None,
        *,
        name: object = None,
        **figures: float | None,
    ) -> None:
        """`started_at` is in local time. A figure of 0 is unknown."""
        is_dated = self.is_possible(day := started_at.date())
        if is_dated and seconds and 0 < seconds <= LONGEST_WORKOUT.total_seconds():
            self.workouts[started_at] = Exercise(
                day=day,
                sport=sport_named(sport),
                name=name[:200] if isinstance(name, str) else "",
                started_at=started_at,
                zone=name_of_zone(started_at),
                duration_seconds=round(seconds, 3),
                **{key: round(n, 3) for key, n in figures.items() if n and 0 < n < 1e8},
            )

    def fill_from(self, other: "Findings") -> None:
        """Take what is missing here."""
        self.values = other.values | self.values
        self.curves = other.curves | self.curves
        self.workouts = other.workouts | self.workouts
        self.part = self.part or other.part
