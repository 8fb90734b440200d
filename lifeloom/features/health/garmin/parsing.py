"""Reads Garmin's JSON by its shape: replies of Garmin Connect, and the files of its export."""

import contextlib
import re
from collections.abc import Iterator, Mapping
from datetime import UTC, date, datetime
from statistics import fmean
from typing import Any

from lifeloom.core.errors import InvalidError
from lifeloom.features.health.findings import Findings, curve_of, number, zone_between
from lifeloom.features.health.garmin.metric_keys import DAY, STAGES, Table

type Fields = Mapping[str, Any]

_FLOOR_METERS = 3.048
_KILOJOULES = 4.19  # in a kilocalorie, as the export rounds it
_MAX_DEPTH = 6
_LISTS = (
    *("summarizedActivitiesExport", "hrvSummaries", "individualStats"),
    *("dailyWeightSummaries", "dateWeightList"),
)
_INNER = (
    *("values", "dailySleepDTO", "hrvSummary", "latestWeight", "respiration", "hydration"),
    *("sleepScores", "spo2SleepSummary", "metaData", "weight"),
)


def read_json(found: Findings, value: object, name: str = "", depth: int = 0) -> None:
    """`name`, of the file or the kind, tells what a bare `value` is."""
    if depth > _MAX_DEPTH:
        return
    if isinstance(value, list):
        for each in value:
            read_json(found, each, name, depth + 1)
    elif isinstance(value, dict):
        with contextlib.suppress(OverflowError):  # a time that no calendar holds
            if lists := [value[key] for key in _LISTS if key in value]:
                read_json(found, lists, name, depth + 1)
            elif isinstance(value.get("event"), dict):
                _battery_event(found, value)
            elif "activityId" in value:
                _activity(found, value)
            else:
                _day(found, _flattened(value), name)


def day_in(row: Fields) -> date | None:
    for key in ("calendarDate", "summaryDate", "startTimeLocal"):
        if moment := _moment(row.get(key)):
            return moment.date()
    return None


def _moment(value: object) -> datetime | None:
    """From ISO text or milliseconds, read as UTC."""
    with contextlib.suppress(ValueError, OverflowError, OSError):
        if isinstance(value, str):
            return datetime.fromisoformat(value).replace(tzinfo=UTC)
        if (seconds := number(value, 0.001)) is not None:
            return datetime.fromtimestamp(seconds, UTC)
    return None


def _at(row: Any, *path: str) -> Any:
    for key in path:
        row = row.get(key) if isinstance(row, dict) else None
    return row


def _rows(row: Fields, *path: str) -> list[Fields]:
    rows = _at(row, *path)
    return [each for each in rows if isinstance(each, dict)] if isinstance(rows, list) else []


def _flattened(row: Fields) -> Fields:
    flat = dict(row)
    for key in _INNER:
        if isinstance(inner := flat.get(key), dict):
            flat |= inner
    for each in _rows(flat, "allDayStress", "aggregatorList"):
        if each.get("type", "TOTAL") == "TOTAL":
            flat |= each
    for each in _rows(flat, "bodyBattery", "bodyBatteryStatList"):
        flat[str(each.get("bodyBatteryStatType"))] = each.get("statsValue")
    for each in _rows(flat, "metrics"):
        flat[str(each.get("type"))] = each.get("value")
    flat.setdefault("sleepScore", _at(flat, "overall", "value"))
    flat.setdefault("floorsAscended", number(flat.get("floorsAscendedInMeters"), 1 / _FLOOR_METERS))
    return flat


def _read(row: Fields, table: Table) -> dict[str, float]:
    return {
        name: value
        for name, (scale, keys) in table.items()
        for key in reversed(keys.split())
        if (value := number(row.get(key), scale)) is not None
    }


def _day(found: Findings, row: Fields, name: str) -> None:
    values, stages = _read(row, DAY), _read(row, STAGES)
    if (day := day_in(row)) is None:
        if values and row.get("calendarDate"):
            raise InvalidError(
                "The date $date cannot be read. It should look like 2026-03-01.",
                date=str(row["calendarDate"])[:40],
            )
        return
    if row.get("deviceRemCapable") is False:
        stages.pop("sleep_rem", None)
    if asleep := sum(hours for stage, hours in stages.items() if stage != "sleep_awake"):
        values = {"sleep": asleep} | stages | values
    if "moderate_minutes" in values or "vigorous_minutes" in values:
        minutes = max(values.get("moderate_minutes", 0), 0)
        values["intensity_minutes"] = minutes + 2 * max(values.get("vigorous_minutes", 0), 0)
    if row.get("includesWellnessData") is False or ("totalSteps" in row and not row["totalSteps"]):
        values = {metric: value for metric, value in values.items() if value}  # it was not worn
    if "value" in row and not values:
        found.put(_bare_metric(name), day, row["value"])
    for metric, value in values.items():
        found.put(metric, day, value)
    _curves(found, day, row)


def _bare_metric(name: str) -> str:
    if re.search("rhr|resting", name, re.I):
        return "resting_heart_rate"
    if re.search("sleep|score", name, re.I):
        return "sleep_score"
    raise InvalidError(
        "The file does not say what its values are. Put “sleep score” or “resting heart rate” in "
        "its name, and upload it again."
    )


def _points(rows: object, column: int, midnight: float) -> Iterator[tuple[float, float]]:
    """Null and negative values mark times without a measurement."""
    for row in rows if isinstance(rows, list) else []:
        if isinstance(row, list) and len(row) > column:
            at, value = number(row[0], 0.001), number(row[column])
            if at is not None and value is not None and 0 <= value <= 300:
                yield at - midnight, value


def _curves(found: Findings, day: date, row: Fields) -> None:
    if (start := _moment(row.get("startTimestampGMT"))) is None:
        return
    for name, key, column in (
        ("heart_rate", "heartRateValues", 1),
        ("stress", "stressValuesArray", 1),
        ("body_battery", "bodyBatteryValuesArray", 2),
    ):
        if points := list(_points(row.get(key), column, start.timestamp())):
            found.curves[name, day], values = curve_of(points), [value for _, value in points]
            if name == "heart_rate":
                found.put(name, day, fmean(values))
            elif name == "body_battery":
                found.put(name, day, max(values))
                found.put("body_battery_min", day, min(values))


def _battery_event(found: Findings, row: Fields) -> None:
    event = row["event"]
    start = _moment(event.get("eventStartTimeGmt"))
    if start and event.get("eventType") == "SLEEP":
        keys = "timezoneOffset", "durationInMilliseconds"
        shift = sum(number(event.get(key)) or 0 for key in keys)
        if woke := _moment(start.timestamp() * 1000 + shift):
            found.put("sleep_recharge", woke.date(), event.get("bodyBatteryImpact"))
            found.put("sleep_stress", woke.date(), row.get("averageStress"))


def _activity(found: Findings, row: Fields) -> None:
    """The export counts in milliseconds, centimetres and kilojoules."""
    row = _at(row, "summaryDTO") | row if isinstance(row.get("summaryDTO"), dict) else row
    kind = row.get("activityType") or row.get("activityTypeDTO")
    is_export = not isinstance(kind, dict)
    second, meter, calorie = (0.001, 0.01, 1 / _KILOJOULES) if is_export else (1, 1, 1)
    moments = (_moment(row.get(key)) for key in ("startTimeGMT", "startTimeGmt", "beginTimestamp"))
    if started_at := next(filter(None, moments), None):
        local = _moment(row.get("startTimeLocal"))
        zone = zone_between(started_at, local) if local else None
        found.add_workout(
            kind if is_export else _at(kind, "typeKey"),
            started_at.astimezone(zone or found.zone),
            number(row.get("duration"), second),
            name=row.get("activityName") or row.get("name"),
            elapsed_seconds=number(row.get("elapsedDuration"), second),
            distance_meters=number(row.get("distance"), meter),
            ascent_meters=number(row.get("elevationGain"), meter),
            calories=number(row.get("calories"), calorie),
            average_heart_rate=number(row.get("averageHR") or row.get("avgHr")),
            max_heart_rate=number(row.get("maxHR") or row.get("maxHr")),
        )
