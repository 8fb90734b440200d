"""Streams the JSON of the Health Auto Export app."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime, tzinfo
from itertools import batched, groupby
from typing import IO, Any

from lifeloom.core.errors import InvalidError
from lifeloom.features.health.apple import QUANTITIES, converted, meters, parsed_time, sleep_state
from lifeloom.features.health.daily_totals import HOUR, Sample, Tally
from lifeloom.features.health.findings import Findings, number
from lifeloom.features.health.metrics import METRICS
from lifeloom.features.health.zones import in_zone

_NAMES = {name: metric for metric, (_, *names) in QUANTITIES.items() for name in names}
_NAMES["sleep_analysis"] = "sleep"
_NIGHT = {"deep": "sleep_deep", "core": "sleep_light", "rem": "sleep_rem", "awake": "sleep_awake"}
_METRIC = "data.metrics.item"
_POINT = f"{_METRIC}.data.item"
_CHUNK = 20_000
_MAX_DEPTH = 20
_LEAST_BYTES = 10  # for a list or an object, on average; a date alone is longer
_OPENING = re.compile(rb'\s*\{\s*"data"\s*:\s*\{')

type _Fields = Mapping[str, Any]


def is_auto_export(head: bytes) -> bool:
    return bool(_OPENING.match(head) and re.search(rb'"(metrics|workouts)"\s*:\s*\[', head))


def _unreadable() -> InvalidError:
    return InvalidError(
        "That is not whole JSON from Health Auto Export. In the app, set the export format to JSON."
    )


@contextmanager
def _reading(file: IO[bytes]) -> Iterator[Any]:
    import ijson

    file.seek(0)
    try:
        yield ijson
    except (ijson.JSONError, UnicodeDecodeError):
        raise _unreadable() from None


def read_whole(file: IO[bytes], zone: tzinfo) -> Findings:
    tally, found = Tally(), Findings()
    for samples in samples_in(file, zone, found):
        for sample in samples:
            tally.add(sample)
    found.fill_from(tally.findings())
    return found


def samples_in(file: IO[bytes], zone: tzinfo, found: Findings) -> Iterator[list[Sample]]:
    """Some thousand samples at a time. Workouts and whole nights go straight into `found`."""
    headings = _headings(file)
    try:
        for index, numbered in groupby(_points(file), lambda each: each[0]):
            name, unit = headings[index].get("name"), headings[index].get("units")
            if metric := _NAMES.get(str(name)):
                for points in batched((point for _, point in numbered), _CHUNK):
                    if metric == "sleep":
                        yield [s for point in points for s in _sleep(found, point, unit, zone)]
                    else:
                        yield _quantities(metric, unit, points, zone)
        with _reading(file) as ijson:
            for workout in ijson.items(file, "data.workouts.item", use_float=True):
                if isinstance(workout, dict):
                    _add_workout(found, workout, zone)
    except ValueError:
        raise InvalidError(
            "A time in the data cannot be read. It should look like 2026-03-01 08:30:00 +0100."
        ) from None


def _headings(file: IO[bytes]) -> list[dict[str, Any]]:
    """Each metric's name and unit, which may follow its points. This pass also checks the whole."""
    headings: list[dict[str, Any]] = []
    has_data, depth, containers = False, 0, 0
    with _reading(file) as ijson:
        # A small buffer, since the paths of all its events are built before any is looked at.
        for path, event, value in ijson.parse(file, use_float=True, buf_size=2048):
            if event in ("start_map", "start_array"):
                depth, containers = depth + 1, containers + 1
                is_hollow = containers % _CHUNK == 0 and file.tell() < containers * _LEAST_BYTES
                if depth > _MAX_DEPTH or is_hollow:
                    raise _unreadable()
                if event == "start_map":
                    has_data |= path == "data"
                    headings += [{}] * (path == _METRIC)
            elif event in ("end_map", "end_array"):
                depth -= 1
            elif depth == 4 and headings and path.startswith(f"{_METRIC}."):
                headings[-1][path.rpartition(".")[2]] = value
    if not has_data:
        raise _unreadable()
    return headings


def _points(file: IO[bytes]) -> Iterator[tuple[int, _Fields]]:
    index, key, point = -1, "", dict[str, Any]()
    with _reading(file) as ijson:
        for path, event, value in ijson.parse(file, use_float=True):
            if path == _POINT:
                if event == "map_key":
                    key = value
                elif event == "end_map" and index >= 0:
                    yield index, point
                    point = {}
            elif path == _METRIC:
                index += event == "start_map"
            elif event in ("string", "number") and path == f"{_POINT}.{key}":
                point[key] = value


def _quantities(
    metric: str, unit: object, points: tuple[_Fields, ...], zone: tzinfo
) -> list[Sample]:
    """Points on round times are the app's own sums, in which each device is already counted once.

    They stand as one device for each length of period, so that periods are never added together.
    """
    times = [parsed_time(p.get("date") or p.get("startDate"), zone) for p in points]
    is_summed = not any(at.second for at in times)
    period = 60 if any(at.minute for at in times) else HOUR
    if period == HOUR and not any(at.hour for at in times):
        period = 24 * HOUR
    samples: dict[tuple[str, datetime, str], Sample] = {}
    for at, point in zip(times, points, strict=True):
        length, device = (period, str(period)) if is_summed else (0, str(point.get("source")))
        for key, suffix in (("qty", ""), ("Avg", ""), ("Min", "_min"), ("Max", "_max")):
            value = converted(metric, point.get(key, point.get(key.lower())), unit)
            if value is not None and (name := metric + suffix) in METRICS:
                sample = Sample(name, at, length, value, device[:100])
                samples[name, at, device] = max(sample, samples.get((name, at, device), sample))
    return list(samples.values())


def _sleep(found: Findings, point: _Fields, unit: object, zone: tzinfo) -> Iterator[Sample]:
    if "value" in point:  # one span in one state
        start = parsed_time(point.get("startDate") or point.get("start"), zone)
        end = parsed_time(point.get("endDate") or point.get("end"), zone)
        if state := sleep_state(point["value"]):
            yield Sample(state, start, (end - start).total_seconds(), 0, str(point.get("source")))
        return
    day = parsed_time(point.get("sleepEnd") or point.get("date"), zone).date()
    scale = 1 / 60 if unit == "min" else 1
    hours = {key: number(value, scale) or 0 for key, value in point.items()}
    staged = sum(hours.get(key, 0) for key in ("deep", "core", "rem"))
    # Versions of the app differ on whether `asleep` includes the stages.
    asleep = hours.get("asleep", 0)
    total = hours.get("totalSleep") or (asleep if asleep >= staged - 0.02 else asleep + staged)
    found.put("in_bed", day, hours.get("inBed"))
    if total > found.values.get(("sleep", day), 0):
        found.put("sleep", day, total)
        for key, name in _NIGHT.items() if staged else ():
            found.put(name, day, hours.get(key))


def _add_workout(found: Findings, workout: _Fields, zone: tzinfo) -> None:
    def amount(*keys: str) -> tuple[object, object]:
        given = (workout[key] for key in keys if isinstance(workout.get(key), dict))
        stated: _Fields = next(given, {})
        return stated.get("qty", stated.get("ascent")), stated.get("units")

    start = parsed_time(workout.get("start"), zone)
    elapsed = (parsed_time(workout.get("end") or workout["start"], zone) - start).total_seconds()
    metadata = workout.get("metadata")
    found.add_workout(
        workout.get("name"),
        in_zone(start, metadata.get("HKTimeZone") if isinstance(metadata, dict) else None),
        number(workout.get("duration")) or elapsed,
        elapsed_seconds=elapsed,
        distance_meters=meters(*amount("distance")),
        ascent_meters=meters(*amount("elevationUp", "elevation")),
        calories=converted("active_calories", *amount("activeEnergyBurned", "activeEnergy")),
        average_heart_rate=number(amount("avgHeartRate")[0]),
        max_heart_rate=number(amount("maxHeartRate")[0]),
    )
