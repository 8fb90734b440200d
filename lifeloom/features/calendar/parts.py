"""An appointment as it is stored: a part for the series, and one for each changed occurrence."""

from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta
from functools import cache

from pydantic import TypeAdapter

from lifeloom.features.calendar.rules import Rule
from lifeloom.features.calendar.zones import Zone, tzinfo_of

FOREVER = datetime.combine(date(9001, 1, 1), time())
LONGEST = timedelta(days=100 * 366)  # keeps all arithmetic inside what `datetime` can hold
ANY_OFFSET = timedelta(days=1)  # more than any zone is from UTC


@dataclass(frozen=True, kw_only=True)
class Part:
    """Its times are on the wall clock of `zone`."""

    start: datetime | None = None  # a cancellation may name none
    seconds: int = 0
    zone: Zone | None = None  # None: the user's, wherever they are
    all_day: bool = False
    title: str = ""
    location: str = ""
    status: str = "confirmed"
    rules: tuple[Rule, ...] = ()
    added: tuple[tuple[datetime, int], ...] = ()  # RDATE, each with its seconds
    skipped: tuple[datetime, ...] = ()
    skipped_days: tuple[date, ...] = ()
    replaces: str = ""  # RECURRENCE-ID, as an ISO date or time
    and_future: bool = False
    sequence: int = 0
    changed_at: float = 0
    is_cancellation: bool = False  # METHOD:CANCEL

    @property
    def version(self) -> tuple[int, bool, float]:
        return self.sequence, self.is_cancellation, self.changed_at

    @property
    def times(self) -> tuple[datetime | None, int, bool]:
        """Equal for parts that take place at the same time, in whichever zone they say it."""
        start = self.start and self.placed(self.start)
        return start.astimezone(UTC) if start and self.zone else start, self.seconds, self.all_day

    def placed(self, wall: datetime) -> datetime:
        """A time on its clock, with its zone if it has one."""
        return wall.replace(tzinfo=tzinfo_of(self.zone) if self.zone else None)

    def once(self, start: datetime | None) -> "Part":
        """One occurrence, without what belongs to a series or a version."""
        kept = ("seconds", "zone", "all_day", "title", "location", "status")
        return Part(start=start, **{name: getattr(self, name) for name in kept})

    def wall(self, moment: date) -> datetime:
        """A date or time that names one of its occurrences, on its own clock."""
        if not isinstance(moment, datetime):
            return datetime.combine(moment, self.start.time() if self.start else time())
        if self.all_day:
            if moment.utcoffset() == timedelta(0):  # some other zone's midnight
                moment += timedelta(hours=13)
            return datetime.combine(moment, time())
        if moment.tzinfo and self.zone:
            moment = moment.astimezone(tzinfo_of(self.zone))
        return moment.replace(tzinfo=None, fold=0)


@dataclass(frozen=True)
class Entry:
    """All that one calendar says under one UID."""

    uid: str
    parts: list[Part]
    details: str  # people and descriptions, for search
    organiser: str | None = None
    method: str = ""
    guests: frozenset[str] = field(default=frozenset(), repr=False)  # their addresses


@cache
def codec() -> TypeAdapter[list[Part]]:
    return TypeAdapter(list[Part])


def read_moment(text: str) -> date:
    """A date, or a time with or without an offset."""
    text = text.strip().upper()
    is_day = len(text.removesuffix("Z")) <= 10
    return date.fromisoformat(text.removesuffix("Z")) if is_day else datetime.fromisoformat(text)


def bounds(parts: list[Part]) -> tuple[datetime, datetime] | tuple[None, None]:
    spans = []
    for part in parts:
        if part.start is None:
            continue
        last = max([part.start, *(rule.until or FOREVER for rule in part.rules)])
        spans += [(part.start, part.seconds), (last, part.seconds), *part.added]
        if part.and_future:
            spans.append((FOREVER, 0))
    if not spans:
        return None, None
    first = min(start for start, _ in spans) - ANY_OFFSET
    last = max(start + timedelta(seconds=seconds) for start, seconds in spans) + ANY_OFFSET
    return first.replace(tzinfo=UTC), last.replace(tzinfo=UTC)
