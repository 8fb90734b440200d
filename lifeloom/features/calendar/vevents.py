"""Reads the times of one calendar's VEVENTs."""

import contextlib
import re
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta

from lifeloom.core.errors import InvalidError
from lifeloom.features.calendar import zones
from lifeloom.features.calendar.ics import Component, Property
from lifeloom.features.calendar.parts import FOREVER, LONGEST, Part, read_moment
from lifeloom.features.calendar.rule_text import read_rule
from lifeloom.features.calendar.rules import DAY_SECONDS
from lifeloom.features.calendar.zones import Observance, Zone, tzinfo_of

MAX_RULES = 10
MAX_DATES = 20_000  # added to one series, or left out of it
MAX_OBSERVANCES = 500
MAX_TITLE = 500
_STATUSES = {"cancelled": "cancelled", "canceled": "cancelled", "tentative": "tentative"}
_OFFSET = re.compile(r"([+-])([01]\d|2[0-3]):?([0-5]\d):?([0-5]\d)?")


class PartReader:
    """Raises `ValueError` or `OverflowError` for a time that makes no sense."""

    def __init__(self, calendar: Component) -> None:
        self.method = calendar.text("METHOD").upper()
        self._home = zones.by_name(calendar.text("X-WR-TIMEZONE"))
        self._definitions = {c.text("TZID"): c for c in calendar.children if c.name == "VTIMEZONE"}
        self._zones: dict[str, Zone | None] = {"": self._home}

    def read(self, event: Component) -> Part:
        status, is_cancellation = event.text("STATUS").lower(), self.method == "CANCEL"
        sequence, changed = event.text("SEQUENCE"), event.all("RECURRENCE-ID")[:1]
        part = Part(
            title=" ".join(event.text("SUMMARY").split())[:MAX_TITLE],
            location=" ".join(event.text("LOCATION").split())[:MAX_TITLE],
            status="cancelled" if is_cancellation else _STATUSES.get(status, "confirmed"),
            replaces="".join(self._one(each)[0].isoformat() for each in changed),
            and_future=any(
                p.parts()[0].get("RANGE", "").upper() == "THISANDFUTURE" for p in changed
            ),
            sequence=int(sequence) if re.fullmatch("[0-9]{1,15}", sequence) else 0,
            changed_at=_timestamp(event.text("LAST-MODIFIED") or event.text("DTSTAMP")),
            is_cancellation=is_cancellation,
        )
        if event.all("DTSTART"):
            part = self._timed(part, event)
            return part if part.replaces else self._repeating(part, event)
        if part.status != "cancelled":
            raise ValueError("DTSTART")
        return replace(part, is_cancellation=True)

    def _timed(self, part: Part, event: Component) -> Part:
        start, zone = self._one(event.all("DTSTART")[0])
        end = self._one(event.all("DTEND")[0])[0] if event.text("DTEND") else None
        length = _duration(event.text("DURATION") or "PT0S") if end is None else timedelta(0)
        if not isinstance(start, datetime) and not length.seconds:
            first = datetime.combine(start, time())
            if not isinstance(end, datetime) or end.time() in (time(), time(23, 59, 59)):
                last = Part(all_day=True).wall(end) if end else first + length
                days = abs((last - first).days) + (isinstance(end, datetime) and end.hour == 23)
                seconds = min(max(days, 1), LONGEST.days) * DAY_SECONDS
                return replace(part, start=min(first, last), seconds=seconds, all_day=True)
        if zone == "UTC" and self._home and event.all("RRULE"):  # Google's repeats keep local time
            zone = self._home
        clock = Part(zone=zone)
        first = clock.wall(start)
        last = clock.wall(end) if end else first + length
        seconds = int(min(abs(last - first), LONGEST).total_seconds())
        return replace(part, start=min(first, last), seconds=seconds, zone=zone)

    def _repeating(self, part: Part, event: Component) -> Part:
        assert part.start
        texts = list(dict.fromkeys(filter(None, (p.parts()[1] for p in event.all("RRULE")))))
        if len(texts) > MAX_RULES:
            raise ValueError("RRULE")
        listed = (*event.all("EXDATE"), *event.all("RDATE"))
        if sum(each.line.count(",") + 1 for each in listed) > MAX_DATES:
            raise InvalidError("It lists more than $n dates. Split the series.", n=f"{MAX_DATES:,}")
        rules = (read_rule(text, part.start, lambda end: _until(part, end)) for text in texts)
        skipped = [moment for each in event.all("EXDATE") for moment, _ in self._listed(each)]
        added = []
        for each in event.all("RDATE"):
            for moment, length in self._listed(each):
                seconds = (
                    part.seconds if length is None else min(abs(length), LONGEST).total_seconds()
                )
                added.append((part.wall(moment), int(seconds)))
        return replace(
            part,
            rules=tuple(filter(None, rules)),
            added=tuple(added),
            skipped=tuple(part.wall(each) for each in skipped if isinstance(each, datetime)),
            skipped_days=tuple(each for each in skipped if not isinstance(each, datetime)),
        )

    def _one(self, given: Property) -> tuple[date, Zone | None]:
        parameters, value = given.parts()
        return self._placed(value, parameters.get("TZID", ""))

    def _listed(self, given: Property) -> list[tuple[date, timedelta | None]]:
        """Dates, times, or periods with their lengths."""
        parameters, values = given.parts()
        found: list[tuple[date, timedelta | None]] = []
        for value in filter(str.strip, values.split(",")):
            start, _, end = value.partition("/")
            moment, length = self._placed(start, parameters.get("TZID", ""))[0], None
            if "P" in end.upper():
                length = _duration(end)
            elif end:
                last = self._placed(end, parameters.get("TZID", ""))[0]
                length = Part().wall(last) - Part().wall(moment)
            found.append((moment, length))
        return found

    def _placed(self, value: str, name: str) -> tuple[date, Zone | None]:
        moment = read_moment(value)
        if not 100 <= moment.year < FOREVER.year:
            raise ValueError("year")
        if not isinstance(moment, datetime):
            return moment, None
        moment = moment.replace(microsecond=0)
        if moment.tzinfo:
            return moment, "UTC"
        if name not in self._zones:
            found = zones.by_name(name) or self._defined(name) or zones.by_description(name)
            self._zones[name] = found or self._home
        zone = self._zones[name]
        return moment.replace(tzinfo=tzinfo_of(zone) if zone else None), zone

    def _defined(self, name: str) -> Zone | None:
        with contextlib.suppress(KeyError, ValueError):
            if len(children := self._definitions[name].children) <= MAX_OBSERVANCES:
                return tuple(map(_observance, children))
        return None


def _observance(given: Component) -> Observance:
    offset, before = _seconds(given.text("TZOFFSETTO")), _seconds(given.text("TZOFFSETFROM"))
    listed = [given.text("DTSTART"), *(each.parts()[1] for each in given.all("RDATE"))]
    onsets = tuple(Part().wall(read_moment(each)) for each in ",".join(listed).split(","))
    clock = Part(zone=(Observance(before, before),))
    text = given.text("RRULE")
    rule = read_rule(text, onsets[0], lambda end: _until(clock, end)) if text else None
    if (rule and (rule.frequency, rule.density) != ("YEARLY", 1)) or min(onsets).year < 100:
        raise ValueError("VTIMEZONE")
    return Observance(offset, before, onsets, rule)


def _seconds(offset: str) -> int:
    if not (found := _OFFSET.fullmatch(offset)):
        raise ValueError("offset")
    return (int(found[2]) * 3600 + int(found[3]) * 60 + int(found[4] or 0)) * int(f"{found[1]}1")


def _until(part: Part, text: str) -> datetime | None:
    moment = read_moment(text)
    if moment.year >= FOREVER.year:
        return None
    if part.all_day or not isinstance(moment, datetime):
        return datetime.combine(moment, time(23, 59, 59))
    return part.wall(moment)


def _duration(text: str) -> timedelta:
    from icalendar import vDuration

    length: timedelta = vDuration.from_ical(text.upper())  # type: ignore[no-untyped-call]
    return length


def _timestamp(text: str) -> float:
    try:
        return Part(zone="UTC").wall(read_moment(text)).replace(tzinfo=UTC).timestamp()
    except (ValueError, OverflowError):
        return 0
