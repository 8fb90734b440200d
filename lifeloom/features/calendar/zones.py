"""Time zones by the names that calendars give them, and those that a file defines itself."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo
from functools import cache, lru_cache
from zoneinfo import ZoneInfo, available_timezones

from lifeloom.features.calendar.rules import Rule

_OFFSET = re.compile(r"(?:UTC|GMT) ?([+-])(\d\d?)(?:[:.]?([0-5]\d))?(?!\d)", re.I)
_CHINA = ("中国标准时间", "北京时间", "beijing")


@dataclass(frozen=True)
class Observance:
    """From each of its onsets on, the zone is `offset` seconds ahead of UTC."""

    offset: int
    before: int
    onsets: tuple[datetime, ...] = ()
    rule: Rule | None = None


type Zone = str | tuple[Observance, ...]  # an IANA name, or a definition


def by_name(name: str) -> str | None:
    """For an IANA name, with or without a vendor's prefix, or a Windows name."""
    steps = name.strip(' "/').casefold().split("/")
    tails = ("/".join(steps[-size:]) for size in (3, 2, 1))
    return next(filter(None, map(_names().get, tails)), None)


def by_description(name: str) -> Zone | None:
    """For a name such as "(UTC+01:00) Amsterdam, Berlin" or "GMT+8"."""
    for place in re.split(r"[,()，]", name.casefold()):
        if found := _places().get(place.strip()):
            return found
    if (stated := _OFFSET.search(name)) and int(stated[2]) < 24:
        seconds = (int(stated[2]) * 3600 + int(stated[3] or 0) * 60) * int(f"{stated[1]}1")
        return (Observance(seconds, seconds),)
    return None


@cache
def _names() -> dict[str, str]:
    from icalendar.timezone.windows_to_olson import WINDOWS_TO_OLSON

    known = available_timezones() - {"localtime"}
    names = {name: name for name in known} | WINDOWS_TO_OLSON
    return {name.casefold(): zone for name, zone in names.items() if zone in known}


@cache
def _places() -> dict[str, str]:
    cities = {
        zone.rpartition("/")[2].replace("_", " ").casefold(): zone
        for zone in sorted(_names().values())
        if "/" in zone and not zone.startswith("Etc/")
    }
    american = {
        f"{part} time": f"US/{part.title()}"
        for part in ("eastern", "central", "mountain", "pacific")
    }
    return cities | american | dict.fromkeys(_CHINA, "Asia/Shanghai")


@lru_cache(64)
def tzinfo_of(zone: Zone) -> tzinfo:
    return ZoneInfo(zone) if isinstance(zone, str) else _Defined(zone)


class _Defined(tzinfo):
    """icalendar's own are cached by name for the whole process, so that one file's "Customized
    Time Zone" would decide the times in every other file, and for every user."""

    def __init__(self, observances: tuple[Observance, ...]) -> None:
        self._observances = observances
        self._changes = lru_cache(16)(self._changes_until)

    def utcoffset(self, moment: datetime | None) -> timedelta | None:
        if moment is None:
            return None
        # A wall time that is skipped, or comes twice, has the offset from before the change.
        changes, wall = self._changes(moment.year), moment.replace(tzinfo=None)
        return self._offset(changes, bisect_right(changes, wall, key=_last_wall_time))

    def fromutc(self, moment: datetime) -> datetime:
        changes, utc = self._changes(moment.year), moment.replace(tzinfo=None)
        return moment + self._offset(changes, bisect_right(changes, utc, key=lambda each: each[0]))

    def dst(self, moment: datetime | None) -> None:
        return None

    def tzname(self, moment: datetime | None) -> None:
        return None

    def _offset(self, changes: list[tuple[datetime, Observance]], passed: int) -> timedelta:
        if passed:
            return timedelta(seconds=changes[passed - 1][1].offset)
        return timedelta(seconds=(changes[0][1] if changes else self._observances[0]).before)

    def _changes_until(self, year: int) -> list[tuple[datetime, Observance]]:
        """In UTC. Those long before the year are left out."""
        end, changes = datetime.combine(date(year + 1, 2, 1), time()), []
        for each in self._observances:
            onsets = list(each.onsets)
            if each.rule:
                low = min(end, each.rule.until or end) - timedelta(800)
                onsets += each.rule.starts(onsets[0], low, end)
            changes += [(onset - timedelta(seconds=each.before), each) for onset in onsets]
        return sorted(changes, key=lambda change: change[0])


def _last_wall_time(change: tuple[datetime, Observance]) -> datetime:
    return change[0] + timedelta(seconds=max(change[1].before, change[1].offset))
