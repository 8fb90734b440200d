"""The time that phones and desktops put in a screenshot's name."""

import re
from datetime import datetime

_STAMP = re.compile(
    r"(?<!\d)(?P<year>20\d\d)[-_.]?(?P<month>[01]\d)[-_.]?(?P<day>[0-3]\d)"
    r"(?:[-_ T]| (?:at|um|à) )?\s*(?P<before>[上中下]午|凌晨|清晨|早上|晚上)?"
    r"(?P<hour>[0-2]?\d(?=[-_.:])|[0-2]\d)[-_.:]?(?P<minute>[0-5]\d)[-_.:]?(?P<second>[0-5]\d)"
    r"(?:\s*(?P<after>[AP])\.?M(?![a-z]))?",
    re.I,
)


def time_in_name(name: str) -> datetime | None:
    """As in `Screenshot_20240305-143011.png` or `截屏2024-03-05 下午2.30.11.png`; naive."""
    if not (match := _STAMP.search(name)):
        return None
    year, month, day, hour, minute, second = (
        int(match[part]) for part in ("year", "month", "day", "hour", "minute", "second")
    )
    if half := (match["before"] or match["after"] or "").upper():
        hour = hour % 12 + (12 if half in ("中午", "下午", "晚上", "P") else 0)
    try:
        return datetime(year, month, day, hour, minute, second)  # noqa: DTZ001
    except ValueError:
        return None
