"""Adds samples up into days. Its memory grows with the days, not with the samples."""

from array import array
from collections import defaultdict
from datetime import date, datetime, timedelta
from typing import NamedTuple

from lifeloom.features.health.findings import SLOT_SECONDS, SLOTS, Findings
from lifeloom.features.health.metrics import METRICS

HOUR = 3600
MAX_DEVICES = 16  # for one metric and day
MAX_SLEEP_SPANS = 2000  # for one night and device
_COARSE = 24  # the slot for samples too long to tell in which hour they fell
_EVENING = timedelta(hours=6)  # sleep from 18:00 on counts for the next day
_STAGES = ("sleep_deep", "sleep_light", "sleep_rem")
SLEEP = frozenset({*_STAGES, "sleep", "sleep_awake", "in_bed"})
_LAST_OF_DAY = ("weight", "body_fat", "resting_heart_rate")
_WITH_CURVE = ("heart_rate", "stress")

type _Spans = list[tuple[str, float, float]]


class Sample(NamedTuple):
    metric: str
    start: datetime  # in local time
    seconds: float
    value: float  # in the metric's unit; not used for sleep, whose length is `seconds`
    device: str

    @property
    def day(self) -> date:
        return (self.start + _EVENING if self.metric in SLEEP else self.start).date()


class _Mean:
    __slots__ = ("counts", "high", "low", "sums")

    def __init__(self, slots: int, first: float) -> None:
        self.sums, self.counts = array("d", [0]) * slots, array("I", [0]) * slots
        self.low = self.high = first


class Tally:
    def __init__(self) -> None:
        self._findings = Findings()
        self._totals = defaultdict[tuple[str, date], dict[str, array[float]]](dict)
        self._nights = defaultdict[date, dict[str, _Spans]](dict)
        self._means: dict[tuple[str, date], _Mean] = {}
        self._last: dict[tuple[str, date], tuple[datetime, float]] = {}

    def add(self, sample: Sample) -> None:
        metric, key = METRICS[sample.metric], (sample.metric, sample.day)
        if not self._findings.is_possible(key[1]):
            return
        if metric.name in SLEEP:
            self._add_sleep(key[1], sample)
        elif metric.is_total:
            self._add_to_total(self._totals[key], sample)
        elif not metric.low <= sample.value <= metric.high:
            return
        elif metric.name in _LAST_OF_DAY:
            latest = sample.start, sample.value
            self._last[key] = max(latest, self._last.get(key, latest))
        else:
            self._add_to_mean(key, sample)

    def findings(self) -> Findings:
        found = self._findings
        for (name, day), devices in self._totals.items():
            found.put(name, day, _total(list(devices.values())))
        for (name, day), (_, value) in self._last.items():
            found.put(name, day, value)
        for (name, day), mean in sorted(self._means.items(), key=lambda each: each[0]):
            self._put_mean(name, day, mean)  # sorted: a stated extreme replaces a derived one
        for day, night in self._nights.items():
            self._put_night(day, [_hours(spans) for spans in night.values()])
        return found

    def _add_to_total(self, devices: "dict[str, array[float]]", sample: Sample) -> None:
        if sample.value <= 0:
            return
        if (hours := devices.get(sample.device)) is None:
            if len(devices) >= MAX_DEVICES:
                return
            hours = devices[sample.device] = array("d", [0]) * (_COARSE + 1)
        if sample.seconds > 2 * HOUR:
            hours[_COARSE] += sample.value
            return
        hour, left = sample.start.hour, HOUR - sample.start.minute * 60 - sample.start.second
        share = left / sample.seconds if sample.seconds > left and hour < 23 else 1
        hours[hour] += sample.value * share
        hours[hour + 1] += sample.value * (1 - share)

    def _add_to_mean(self, key: tuple[str, date], sample: Sample) -> None:
        start, value, slots = sample.start, sample.value, SLOTS if key[0] in _WITH_CURVE else 1
        if (mean := self._means.get(key)) is None:
            mean = self._means[key] = _Mean(slots, value)
        slot = (start.hour * HOUR + start.minute * 60) // SLOT_SECONDS % slots
        mean.sums[slot] += value
        mean.counts[slot] += 1
        mean.low, mean.high = min(mean.low, value), max(mean.high, value)

    def _add_sleep(self, day: date, sample: Sample) -> None:
        night = self._nights[day]
        if sample.seconds > 0 and (sample.device in night or len(night) < MAX_DEVICES):
            spans, start = night.setdefault(sample.device, []), sample.start.timestamp()
            if len(spans) < MAX_SLEEP_SPANS:
                spans.append((sample.metric, start, start + sample.seconds))

    def _put_mean(self, name: str, day: date, mean: _Mean) -> None:
        """Each quarter of an hour weighs the same: a watch samples a workout far more often."""
        curve = [s / n if n else None for s, n in zip(mean.sums, mean.counts, strict=True)]
        known = [value for value in curve if value is not None]
        extremes = {"min": mean.low, "max": mean.high}
        self._findings.put(name, day, extremes.get(name[-3:], sum(known) / len(known)))
        for suffix, value in extremes.items():
            if f"{name}_{suffix}" in METRICS:
                self._findings.put(f"{name}_{suffix}", day, value)
        if len(known) > 1:
            self._findings.curves[name, day] = [value and round(value, 1) for value in curve]

    def _put_night(self, day: date, devices: list[dict[str, float]]) -> None:
        """One device tells of the night: one that knows stages, or else the one that saw most."""
        best = max(devices, key=lambda d: (any(map(d.get, _STAGES)), d.get("sleep", 0)), default={})
        in_bed = max((each.get("in_bed", 0) for each in devices), default=0)
        for name, hours in (best | {"in_bed": in_bed}).items():
            self._findings.put(name, day, hours)


def _total(devices: "list[array[float]]") -> float | None:
    """A phone and a watch count the same steps, so each hour takes the one that counted most."""
    if not devices:
        return None
    by_hour = sum(max(hours[hour] for hours in devices) for hour in range(_COARSE))
    return max(by_hour, *map(sum, devices))


def _hours(spans: _Spans) -> dict[str, float]:
    """The time in each state. Spans that overlap count once."""
    seconds, reached = defaultdict[str, float](float), defaultdict[str, float](float)
    for state, start, end in sorted(spans, key=lambda span: span[1]):
        for name in (state, "sleep") if state in _STAGES else (state,):
            seconds[name] += max(end - max(start, reached[name]), 0)
            reached[name] = max(reached[name], end)
    return {name: total / HOUR for name, total in seconds.items()}
