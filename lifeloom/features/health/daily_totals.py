"""Adds samples up into days. It keeps sums for each day, and eight bytes for a sample."""

import struct
from collections import defaultdict
from collections.abc import Sequence
from datetime import date, datetime, timedelta
from typing import Any, NamedTuple, Self

from lifeloom.features.health.findings import SLOTS, Findings
from lifeloom.features.health.metrics import METRICS
from lifeloom.features.health.slots import Slots

HOUR = 3600
MAX_DEVICES = 16  # for one metric and day
MAX_SLEEP_SPANS = 2000  # for one night and device
MAX_REMEMBERED = 8192  # samples of one metric and day whose repeats are recognised
_COARSE = 24  # the slot for samples too long to tell in which hour they fell
_EVENING = timedelta(hours=6)  # sleep from 18:00 on counts for the next day
_STAGES = ("sleep_deep", "sleep_light", "sleep_rem")
SLEEP = frozenset({*_STAGES, "sleep", "sleep_awake", "in_bed"})
LAST_OF_DAY = ("weight", "body_fat", "resting_heart_rate")
_WITH_CURVE = ("heart_rate", "stress")
_EIGHT_BYTES = struct.Struct("q").pack

type _Spans = set[tuple[str, float, float]]
type _Key = tuple[str, date]


class Sample(NamedTuple):
    metric: str
    start: datetime  # in local time
    seconds: float
    value: float  # in the metric's unit; not used for sleep, whose length is `seconds`
    device: str

    @property
    def day(self) -> date:
        return (self.start + _EVENING if self.metric in SLEEP else self.start).date()


class _Seen:
    """A phone that was restored or synced again lists some of its records twice."""

    __slots__ = ("_hashes", "_latest")

    def __init__(self) -> None:
        self._hashes, self._latest = bytearray(), -1

    def is_new(self, sample: Sample, second: int) -> bool:
        _, start, seconds, value, device = sample
        hashed = _EIGHT_BYTES(hash((second, start.fold, start.tzinfo, seconds, value, device)))
        if second > self._latest:
            self._latest = second
        elif hashed in self._hashes:
            return False
        if len(self._hashes) < 8 * MAX_REMEMBERED:
            self._hashes += hashed
        return True


class _Mean:
    __slots__ = ("high", "low", "slots")

    def __init__(self, slots: Slots, low: float, high: float) -> None:
        self.slots, self.low, self.high = slots, low, high


class Tally:
    def __init__(self) -> None:
        self._findings = Findings()
        self._seen = defaultdict[_Key, _Seen](_Seen)
        self._totals = defaultdict[_Key, dict[str, Slots]](dict)
        self._nights = defaultdict[date, dict[str, _Spans]](dict)
        self._means: dict[_Key, _Mean] = {}
        self._last: dict[_Key, tuple[float, float]] = {}

    def add(self, sample: Sample) -> None:
        metric, key = METRICS[sample.metric], (sample.metric, sample.day)
        if not self._findings.is_possible(key[1]):
            return
        start = sample.start
        second = start.hour * HOUR + start.minute * 60 + start.second
        if metric.name in SLEEP:
            self._add_sleep(key[1], sample)
        elif not self._seen[key].is_new(sample, second):
            return
        elif metric.is_total:
            self._add_to_total(key, sample, second)
        elif not metric.low <= sample.value <= metric.high:
            return
        elif metric.name in LAST_OF_DAY:
            latest = start.timestamp(), sample.value
            self._last[key] = max(latest, self._last.get(key, latest))
        else:
            self._add_to_mean(key, sample.value, second)

    def findings(self) -> Findings:
        found = self._findings
        self._seen.clear()
        for (name, day), devices in self._totals.items():
            found.put(name, day, _total([hours.sums for hours in devices.values()]))
        for (name, day), (_, value) in self._last.items():
            found.put(name, day, value)
        for (name, day), mean in sorted(self._means.items(), key=lambda each: each[0]):
            self._put_mean(name, day, mean)  # sorted: a stated extreme replaces a derived one
        for day, night in self._nights.items():
            self._put_night(day, [_hours(spans) for _, spans in sorted(night.items())])
        found.part = self.part
        return found

    def part(self, day: date) -> dict[str, Any]:
        """The day's sums by metric, as JSON for `joined`."""
        part: dict[str, Any] = {}
        for name in METRICS:
            if devices := self._totals.get((name, day)):
                part[name] = {device: hours.stretches() for device, hours in devices.items()}
            elif mean := self._means.get((name, day)):
                part[name] = {"slots": mean.slots.stretches(), "low": mean.low, "high": mean.high}
            elif last := self._last.get((name, day)):
                part[name] = last
        if night := self._nights.get(day):
            part["sleep"] = {device: sorted(spans) for device, spans in night.items()}
        return part

    @classmethod
    def joined(cls, day: date, parts: Sequence[dict[str, Any]]) -> Self:
        """As if the files that gave these parts were one. A later part settles a tie."""
        tally = cls()
        for name in {name for part in parts for name in part}:
            key, given = (name, day), [part[name] for part in parts if name in part]
            if name == "sleep":
                for device, spans in _by_device(given).items():
                    tally._nights[day][device] = set(map(tuple, spans))
            elif METRICS[name].is_total:
                for device, hours in _by_device(given).items():
                    tally._totals[key][device] = Slots.joined(_COARSE + 1, hours, is_total=True)
            elif name in LAST_OF_DAY:
                tally._last[key] = max(reversed(given), key=lambda last: last[0])
            else:
                stretches = (stretch for each in given for stretch in each["slots"])
                slots = Slots.joined(_slots_of(name), stretches, is_total=False)
                low, high = min(each["low"] for each in given), max(each["high"] for each in given)
                tally._means[key] = _Mean(slots, low, high)
        return tally

    def _add_to_total(self, key: _Key, sample: Sample, second: int) -> None:
        if sample.value <= 0:
            return
        devices = self._totals[key]
        if (hours := devices.get(sample.device)) is None:
            if len(devices) >= MAX_DEVICES:
                return
            hours = devices[sample.device] = Slots(_COARSE + 1)
        hour, left = second // HOUR, HOUR - second % HOUR
        if sample.seconds > 2 * HOUR:
            hours.add(_COARSE, second, sample.value)
        elif sample.seconds > left and hour < 23:
            share = left / sample.seconds
            hours.add(hour, second, sample.value * share)
            hours.add(hour + 1, second, sample.value * (1 - share))
        else:
            hours.add(hour, second, sample.value)

    def _add_to_mean(self, key: _Key, value: float, second: int) -> None:
        if (mean := self._means.get(key)) is None:
            mean = self._means[key] = _Mean(Slots(_slots_of(key[0])), value, value)
        mean.slots.add(second * len(mean.slots.sums) // (24 * HOUR), second, value)
        if not mean.low <= value <= mean.high:
            mean.low, mean.high = min(mean.low, value), max(mean.high, value)

    def _add_sleep(self, day: date, sample: Sample) -> None:
        night = self._nights[day]
        if sample.seconds > 0 and (sample.device in night or len(night) < MAX_DEVICES):
            spans, start = night.setdefault(sample.device, set()), sample.start.timestamp()
            if len(spans) < MAX_SLEEP_SPANS:
                spans.add((sample.metric, start, start + sample.seconds))

    def _put_mean(self, name: str, day: date, mean: _Mean) -> None:
        sums, counts = mean.slots.sums, mean.slots.counts
        average = sum(sums) / sum(counts)
        if name in _WITH_CURVE:
            # Each quarter of an hour weighs the same: a watch samples a workout far more often.
            curve = [s / n if n else None for s, n in zip(sums, counts, strict=True)]
            known = [value for value in curve if value is not None]
            average = sum(known) / len(known)
            if len(known) > 1:
                self._findings.curves[name, day] = [value and round(value, 1) for value in curve]
        extremes = {"min": mean.low, "max": mean.high}
        self._findings.put(name, day, extremes.get(name[-3:], average))
        for suffix, value in extremes.items():
            if f"{name}_{suffix}" in METRICS:
                self._findings.put(f"{name}_{suffix}", day, value)

    def _put_night(self, day: date, devices: list[dict[str, float]]) -> None:
        """One device tells of the night: one that knows stages, or else the one that saw most."""
        best = max(devices, key=lambda d: (any(map(d.get, _STAGES)), d.get("sleep", 0)), default={})
        in_bed = max((each.get("in_bed", 0) for each in devices), default=0)
        for name, hours in (best | {"in_bed": in_bed}).items():
            self._findings.put(name, day, hours)


def _slots_of(name: str) -> int:
    return SLOTS if name in _WITH_CURVE else 24


def _by_device(given: list[dict[str, list[Any]]]) -> dict[str, list[Any]]:
    devices = {device for each in given for device in each}
    return {name: [item for each in given for item in each.get(name, ())] for name in devices}


def _total(devices: Sequence[Sequence[float]]) -> float | None:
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
