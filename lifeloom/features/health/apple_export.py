"""Streams the XML of Apple Health's export, without building a tree."""

from collections.abc import Mapping
from datetime import datetime, tzinfo
from typing import IO, Any

from lifeloom.core import clock
from lifeloom.core.errors import InvalidError
from lifeloom.features.health.apple import (
    QUANTITIES,
    ExportClock,
    converted,
    meters,
    parsed_time,
    seconds,
    sleep_state,
)
from lifeloom.features.health.daily_totals import Sample, Tally
from lifeloom.features.health.findings import Findings, number
from lifeloom.features.health.zones import in_zone, name_of_zone

HEAD_BYTES = 64 * 1024  # the root element follows a DTD of about 8 KB
_ROOT, _END = b"<HealthData", b"</HealthData>"
_MAX_DEPTH = 20
_MAX_ELEMENT_BYTES = 8 * 2**20  # the parser holds a tag whole
_QUANTITY = "HKQuantityTypeIdentifier"
_TYPES = {_QUANTITY + kind: metric for metric, (kind, *_) in QUANTITIES.items()}
_TYPES["HKCategoryTypeIdentifierSleepAnalysis"] = "sleep"
_METADATA = {"HKElevationAscended": "ascent", "HKTimeZone": "zone"}

type _Attributes = Mapping[str, str]


def is_apple_export(head: bytes) -> bool:
    return head.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<") and _ROOT in head


def read_export(file: IO[bytes], zone: tzinfo) -> Findings:
    """Some iOS versions write a broken DTD, repeated attributes and control characters.

    So the DTD is skipped, which also leaves no entity to expand, and the parser recovers.
    """
    from lxml import etree

    target: Any = _Target(zone)
    parser = etree.XMLParser(target=target, recover=True, resolve_entities=False, no_network=True)
    head = file.read(HEAD_BYTES)
    part, tail = head[head.find(_ROOT) :], b""
    try:
        while part and target.unparsed <= _MAX_ELEMENT_BYTES:
            target.unparsed += len(part)
            parser.feed(part)
            tail, part = (tail + part[-1024:])[-1024:], file.read(256 * 1024)
        is_whole = target.depth == 0 and _END in tail
        parser.close()
    except etree.XMLSyntaxError:
        is_whole = False
    if not is_whole:
        raise _damaged()
    found: Findings = target.found
    found.fill_from(target.tally.findings())
    return found


def _damaged() -> InvalidError:
    return InvalidError(
        "The Apple Health export is cut off or damaged. Export it again, and upload the whole zip."
    )


class _Target:
    def __init__(self, zone: tzinfo) -> None:
        self.found, self.tally, self.depth = Findings(), Tally(), 0
        self.unparsed = 0  # bytes fed since an element began
        self._zone, self._clock = zone, ExportClock(zone, clock.now())
        # A workout or a span of sleep, until its children have been read.
        self._open: dict[str, str] | None = None

    def start(self, tag: str, attributes: _Attributes) -> None:
        self.depth, self.unparsed = self.depth + 1, 0
        if self.depth == 2:  # a record inside a correlation is also listed here
            if tag == "Record":
                if (metric := _TYPES.get(attributes.get("type", ""))) == "sleep":
                    self._open = dict(attributes)
                elif metric:
                    self._add_record(metric, attributes)
            elif tag == "Workout":
                self._open = dict(attributes)
        elif self.depth == 3 and self._open is not None:
            self._open = _stated_in(attributes) | self._open
        elif self.depth > _MAX_DEPTH:
            raise _damaged()

    def end(self, tag: str) -> None:
        self.depth -= 1
        if self.depth == 1 and self._open is not None:
            if tag == "Workout":
                self._add_workout(self._open)
            else:
                self._add_record("sleep", self._open)
            self._open = None

    def close(self) -> None:
        """lxml asks for it."""

    def _span(self, element: _Attributes) -> tuple[datetime, float] | None:
        try:
            start = parsed_time(text := element.get("startDate"), self._zone)
            until = element.get("endDate", text)
            length = (
                0 if until == text else (parsed_time(until, self._zone) - start).total_seconds()
            )
        except ValueError:
            return None
        local = self._clock.local(start)
        self.found.clock = self.found.clock or name_of_zone(local)
        return in_zone(local, zone) if (zone := element.get("zone")) else local, length

    def _add_record(self, metric: str, record: _Attributes) -> None:
        name: str | None = metric
        if metric == "sleep":
            name, value = sleep_state(record.get("value")), number(0)
        else:
            value = converted(metric, record.get("value"), record.get("unit"))
        if name and value is not None and (span := self._span(record)):
            self.tally.add(Sample(name, *span, value, record.get("sourceName", "")[:100]))

    def _add_workout(self, workout: _Attributes) -> None:
        if not (span := self._span(workout)):
            return
        get = workout.get
        ascent, _, ascent_unit = get("ascent", "").partition(" ")
        energy = converted(
            "active_calories", get("totalEnergyBurned"), get("totalEnergyBurnedUnit")
        )
        self.found.add_workout(
            get("workoutActivityType"),
            span[0],
            seconds(get("duration"), get("durationUnit", "min")) or span[1],
            elapsed_seconds=span[1],
            distance_meters=meters(get("totalDistance"), get("totalDistanceUnit")),
            ascent_meters=meters(ascent, ascent_unit),
            calories=energy,
            average_heart_rate=number(get("average")),
            max_heart_rate=number(get("maximum")),
        )


def _stated_in(child: _Attributes) -> dict[str, str]:
    """Since iOS 16 a workout's totals are in its children. They get the names that they had."""
    kind = child.get("type", "").removeprefix(_QUANTITY)
    total, unit = child.get("sum", ""), child.get("unit", "")
    if kind.startswith("Distance"):
        return {"totalDistance": total, "totalDistanceUnit": unit}
    if kind == "ActiveEnergyBurned":
        return {"totalEnergyBurned": total, "totalEnergyBurnedUnit": unit}
    if kind == "HeartRate":
        return {name: child.get(name, "") for name in ("average", "maximum")}
    name = _METADATA.get(child.get("key", ""))
    return {name: child.get("value", "")} if name else {}
