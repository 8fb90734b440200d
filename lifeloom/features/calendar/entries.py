"""Turns iCalendar data into entries, and says what could not be read."""

import contextlib
import time
from collections import defaultdict
from dataclasses import dataclass, field

from lifeloom.core.errors import InvalidError, LifeloomError, TooLargeError
from lifeloom.features.calendar.ics import Component, calendars_in
from lifeloom.features.calendar.parts import Entry, Part, read_moment
from lifeloom.features.calendar.series import starts_of
from lifeloom.features.calendar.vevents import MAX_TITLE, PartReader

MAX_APPOINTMENTS = 100_000
MAX_SECONDS = 120  # of processor time; the largest real calendar takes a few
MAX_DETAILS = 100_000


@dataclass(frozen=True)
class Fault:
    uid: str
    title: str
    error: LifeloomError
    raw: bytes  # a calendar of this appointment alone


@dataclass
class Reading:
    entries: list[Entry] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    name: str = ""
    is_whole: bool = True  # False if the data breaks off


def read_entries(*files: bytes | str) -> Reading:
    calendars = [calendar for data in files for calendar in calendars_in(data)]
    reading = Reading(is_whole=all(calendar.is_closed for calendar in calendars))
    deadline = time.thread_time() + MAX_SECONDS
    is_crowded = sum(len(calendar.children) for calendar in calendars) > MAX_APPOINTMENTS
    found = defaultdict[tuple[str, str], list[tuple[Component, Part]]](list)
    for calendar in calendars:
        reader = PartReader(calendar)
        reading.name = reading.name or calendar.text("X-WR-CALNAME")[:200]
        zones = [child for child in calendar.children if child.name == "VTIMEZONE"]
        for event in (child for child in calendar.children if child.name == "VEVENT"):
            if is_crowded or time.thread_time() > deadline:
                raise TooLargeError("The calendar is too large. Split it by year.")
            uid = event.text("UID") or _look_of(event)
            try:
                if not event.is_closed:
                    raise InvalidError("It breaks off in the middle. Export the calendar again.")
                part = reader.read(event)
                found[uid, reader.method].append((event, part))
            except (ValueError, OverflowError, LifeloomError) as error:
                used = {p.line for name in ("DTSTART", "DTEND") for p in event.all(name)}
                needed = [zone for zone in zones if any(zone.text("TZID") in u for u in used)]
                raw = Component("VCALENDAR", calendar.properties, [*needed, event]).written()
                title = event.text("SUMMARY")[:MAX_TITLE]
                reading.faults.append(Fault(uid, title, explained(error), raw.encode()))
    for (uid, method), events in found.items():
        if _are_unrelated([part for _, part in events]):
            reading.entries += [_entry(f"{uid} {_look_of(e[0])}", method, [e]) for e in events]
        else:
            reading.entries.append(_entry(uid, method, events))
    return reading


def explained(error: Exception) -> LifeloomError:
    if isinstance(error, LifeloomError):
        return error
    return InvalidError("Its time or repeat rule is not valid. Correct it in its calendar.")


def _look_of(event: Component) -> str:
    return f"{event.text('DTSTART')} {event.text('SUMMARY')}"


def _are_unrelated(parts: list[Part]) -> bool:
    """Some generators give every appointment the same UID. Versions of one differ in version."""
    return (
        len({(part.start, part.title) for part in parts}) > 1
        and len({part.version for part in parts}) == 1
        and not any(part.replaces for part in parts)
    )


def _entry(uid: str, method: str, events: list[tuple[Component, Part]]) -> Entry:
    newest: dict[str, tuple[Component, Part]] = {}
    for event, part in sorted(events, key=lambda each: each[1].version):
        newest[part.replaces] = event, part
    kept = [newest[key] for key in sorted(newest)]  # the series first
    kept = [each for each in kept if not _is_left_over(*each, kept[0][1])]
    organisers = [name for event, _ in kept for name in _people(event, "ORGANIZER")]
    lines = [line for event, part in kept for line in _details(event, part)]
    details = "\n".join(line for line in dict.fromkeys(lines) if line and line != kept[0][1].title)
    parts = [part for _, part in kept]
    organiser = organisers[0] if organisers else None
    people = {address_in(name) for event, _ in kept for name in _people(event, "ATTENDEE")}
    guests = frozenset(people - {address_in(organiser or "")})
    return Entry(uid, parts, details[:MAX_DETAILS], organiser, method, guests)


def address_in(person: str) -> str:
    """Of an organiser or attendee, as an entry names them."""
    return person.rpartition("<")[2].removesuffix(">").strip().lower()


def _is_left_over(event: Component, part: Part, main: Part) -> bool:
    """A change that carries an earlier rule of the series, for a day that it no longer has."""
    if not (part.replaces and event.all("RRULE") and main.start and part.sequence < main.sequence):
        return False
    start = main.wall(read_moment(part.replaces))
    return not any(starts_of(main, start, start))


def _details(event: Component, part: Part) -> list[str]:
    people = ", ".join(dict.fromkeys(_people(event, "ORGANIZER") + _people(event, "ATTENDEE")))
    return [part.title, part.location, people, *map(event.text, ("DESCRIPTION", "COMMENT", "URL"))]


def _people(event: Component, role: str) -> list[str]:
    people = []
    for each in event.all(role):
        with contextlib.suppress(ValueError):
            parameters, value = each.parts()
            name, address = parameters.get("CN", ""), value.rpartition(":")[2]
            people.append(f"{name} <{address}>" if name and name != address else address)
    return people
