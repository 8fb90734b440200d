"""Workouts and log entries keep the zone that they happened in, as a name or an offset."""

from contextlib import suppress
from datetime import datetime, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError


def name_of_zone(moment: datetime) -> str:
    return moment.tzinfo.key if isinstance(moment.tzinfo, ZoneInfo) else f"{moment:%z}"


def zone_named(name: str) -> tzinfo:
    """Raises ValueError for anything but a name such as Asia/Tokyo or an offset such as +0900."""
    if name.startswith(("+", "-")) and (fixed := datetime.strptime(name, "%z").tzinfo):
        return fixed
    with suppress(ZoneInfoNotFoundError, OSError):
        return ZoneInfo(name)
    raise ValueError("give a time zone such as Asia/Tokyo, or an offset such as +0900")


def in_zone(moment: datetime, name: object) -> datetime:
    """Unchanged if `name` is no zone."""
    with suppress(ValueError):
        return moment.astimezone(zone_named(name)) if isinstance(name, str) else moment
    return moment
