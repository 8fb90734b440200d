"""Joins the copies of an appointment, and lays out its occurrences."""

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta, tzinfo
from typing import NamedTuple
from uuid import UUID

from lifeloom.features.calendar.parts import ANY_OFFSET, FOREVER, LONGEST, Part, read_moment
from lifeloom.features.calendar.zones import tzinfo_of


class Held(NamedTuple):
    """A part, with the copy that holds it."""

    part: Part
    event_id: UUID
    is_own: bool = False
    is_edited: bool = False


@dataclass(frozen=True)
class Series:
    """What the copies of an appointment say together. A slot is a start that its rules give."""

    master: Held | None
    changes: dict[datetime, Held]  # of one occurrence, by its slot
    turns: dict[datetime, Held]  # of every occurrence from a slot on

    @property
    def clock(self) -> Part:
        """The part on whose clock the slots are."""
        return _clock(self.master)

    @property
    def repeats(self) -> bool:
        return bool(self.changes or self.clock.rules or self.clock.added)

    @property
    def substance(self) -> object:
        """Equal for series that put the same on the agenda."""

        def of(part: Part) -> object:
            dates = part.rules, part.added, part.skipped, part.skipped_days
            return part.times, part.title, part.location, part.status, dates

        changes = {slot: of(held.part) for slot, held in self.changes.items()}
        return self.master and of(self.master.part), changes, set(self.turns)

    def shift(self, turn: datetime) -> timedelta:
        """How far the occurrences from that slot on are moved."""
        part = self.turns[turn].part
        shift = self.clock.wall(part.placed(part.start)) - turn if part.start else timedelta(0)
        return max(-LONGEST, min(shift, LONGEST))

    def at(self, slot: datetime) -> Held | None:
        """The occurrence in that slot, if there is one."""
        main = self.clock
        if held := self.changes.get(slot):
            return held._replace(part=replace(held.part, title=held.part.title or main.title))
        if not (self.master and main.start and (found := next(starts_of(main, slot, slot), None))):
            return None
        if (turn := max((each for each in self.turns if each <= slot), default=None)) is None:
            return self.master._replace(part=replace(main.once(slot), seconds=found[1]))
        held = self.turns[turn]
        part = replace(held.part.once(slot + self.shift(turn)), zone=main.zone)
        return held._replace(part=replace(part, title=part.title or main.title))


@dataclass(frozen=True)
class Occurrence:
    """Times are in the user's zone. An all-day one runs from midnight to midnight there."""

    start: datetime
    end: datetime
    title: str
    all_day: bool
    event_id: UUID
    location: str
    status: str  # confirmed, tentative or cancelled
    repeats: bool
    is_own: bool  # in Lifeloom's own calendar
    series: int  # the same for every occurrence of an appointment
    slot: datetime
    is_edited: bool  # by the user, over what its calendar says


@dataclass(frozen=True)
class Window:
    """What overlaps the time from `start` to `end`, and does not begin before `not_before`."""

    start: datetime
    end: datetime
    zone: tzinfo
    not_before: datetime | None = None

    def holds(self, found: Occurrence) -> bool:
        begins, low = found.start.timestamp(), self.start.timestamp()
        if self.not_before and begins < self.not_before.timestamp():
            return False
        return begins < self.end.timestamp() and (begins >= low or found.end.timestamp() > low)

    def walls(self, seconds: int) -> tuple[datetime, datetime]:
        """Wall-clock times, in any zone, between which something that long would begin."""
        low = _utc(self.start) - timedelta(seconds=seconds)
        low = max(low, _utc(self.not_before)) if self.not_before else low
        return low - ANY_OFFSET, _utc(self.end) + ANY_OFFSET


def joined(held: Sequence[Held]) -> Series:
    master = _newest([each for each in held if not each.part.replaces])
    changes = _changes(held, master)
    return Series(master, changes, {k: each for k, each in changes.items() if each.part.and_future})


def lay_out(label: int, series: Series, window: Window) -> list[Iterator[Occurrence]]:
    """The occurrences in the window, as runs that are each in order."""
    master, changes, repeats = series.master, series.changes, series.repeats
    is_off = master is not None and master.part.status == "cancelled"

    def at(source: Held, clock: Part, start: datetime, seconds: int, slot: datetime) -> Occurrence:
        zone = tzinfo_of(clock.zone) if clock.zone else window.zone
        begins, ends = (
            wall.replace(tzinfo=zone).astimezone(UTC)
            for wall in (start, start + timedelta(seconds=seconds))
        )
        part = source.part
        return Occurrence(
            begins.astimezone(window.zone),
            max(begins, ends).astimezone(window.zone),
            part.title or (master.part.title if master else ""),
            part.all_day,
            source.event_id,
            part.location,
            "cancelled" if is_off else part.status,
            repeats,
            source.is_own,
            label,
            slot,
            source.is_edited,
        )

    def run(main: Part, source: Held, since: datetime, until: datetime) -> Iterator[Occurrence]:
        """The part of the series that `source` describes."""
        part, latest = source.part, float("-inf")
        shift = series.shift(since) if part.replaces else timedelta(0)
        low, high = window.walls(max([part.seconds, *(seconds for _, seconds in main.added)]))
        for start, seconds in starts_of(main, max(low - shift, since), min(high - shift, until)):
            if start not in changes and start != until:
                length = part.seconds if part.replaces else seconds
                found = at(source, main, start + shift, length, start)
                # Two rules may name one moment, and so may two wall times when clocks change.
                if found.start.timestamp() > latest and window.holds(found):
                    latest = found.start.timestamp()
                    yield found

    single = [
        found
        for slot, each in changes.items()
        if each.part.start
        and window.holds(found := at(each, each.part, each.part.start, each.part.seconds, slot))
    ]
    runs = [iter(sorted(single, key=lambda found: found.start.timestamp()))]
    if master and master.part.start:
        turns = [(datetime.min, master)]  # noqa: DTZ901
        turns += sorted(series.turns.items())
        ends = [since for since, _ in turns[1:]] + [FOREVER]
        runs += [
            run(master.part, source, since, until)
            for (since, source), until in zip(turns, ends, strict=True)
        ]
    return runs


def _clock(master: Held | None) -> Part:
    return master.part if master and master.part.start else Part(zone="UTC")


def _newest(rivals: Sequence[Held]) -> Held | None:
    """A cancellation, which may be bare, marks the version before it."""
    if len(rivals) < 2:
        return rivals[0] if rivals else None
    ranked = sorted(rivals, key=lambda each: (each.is_own, each.part.version, each.event_id))
    last = ranked[-1].part
    whole = [each for each in ranked if not each.part.is_cancellation]
    if not (last.is_cancellation and whole):
        return ranked[-1]
    part = replace(whole[-1].part, status="cancelled", sequence=last.sequence)
    return whole[-1]._replace(part=replace(part, and_future=last.and_future))


def _changes(held: Sequence[Held], master: Held | None) -> dict[datetime, Held]:
    """The changed occurrences, by the time that each had in the series."""
    main = _clock(master)
    rivals: dict[datetime, list[Held]] = {}
    for each in held:
        # A newer copy of the series brings its own changes, and so ends those of older copies.
        if each.part.replaces and not (
            master
            and each.event_id != master.event_id
            and (master.is_own or each.part.version < main.version)
        ):
            rivals.setdefault(main.wall(read_moment(each.part.replaces)), []).append(each)
    changes, skipped = {}, {*main.skipped, *main.skipped_days}
    for start, versions in rivals.items():
        if (newest := _newest(versions)) and not skipped & {start, start.date()}:
            if newest.part.start is None and main.start:
                times = {"seconds": main.seconds, "zone": main.zone, "all_day": main.all_day}
                newest = newest._replace(part=replace(newest.part, start=start, **times))  # type: ignore[arg-type]
            changes[start] = newest
    return changes


def starts_of(part: Part, low: datetime, high: datetime) -> Iterator[tuple[datetime, int]]:
    """Wall-clock starts from `low` to `high` inclusive, each with its length in seconds."""
    assert part.start
    first, lengths = part.start, dict(part.added)
    is_over = part.rules and all(rule.until and rule.until < first for rule in part.rules)
    listed = sorted(start for start in {*lengths, *([] if is_over else [first])})
    skipped, days = set(part.skipped), set(part.skipped_days)
    for start in heapq.merge(listed, *(rule.starts(first, low, high) for rule in part.rules)):
        if low <= start <= high and start not in skipped and start.date() not in days:
            yield start, lengths.get(start, part.seconds)


def _utc(moment: datetime) -> datetime:
    return moment.astimezone(UTC).replace(tzinfo=None)
