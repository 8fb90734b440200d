"""Times and repeats in words."""

from datetime import datetime, timedelta, tzinfo

from lifeloom.core import clock
from lifeloom.core.language import Language, marked, translate
from lifeloom.features.calendar.parts import Part
from lifeloom.features.calendar.series import Occurrence

REPEATS = {
    "daily": marked("Daily"),
    "weekdays": marked("On weekdays"),
    "weekly": marked("Weekly"),
    "monthly": marked("Monthly"),
    "yearly": marked("Yearly"),
}


def span(start: datetime, end: datetime, all_day: bool) -> str:
    if all_day:
        last = end - timedelta(seconds=1)
        return f"{start.date()}" + (f" – {last.date()}" if last.date() > start.date() else "")
    begins = f"{start.date()} {start:%H:%M}"
    if end == start:
        return begins
    if end.date() == start.date():
        return f"{begins}–{end:%H:%M}"
    return f"{begins} – {end.date()} {end:%H:%M}"


def schedule_of(language: Language, part: Part, zone: tzinfo) -> str:
    """The first occurrence, and how it repeats."""
    if not part.start:
        return ""
    start = clock.aware(part.placed(part.start), zone)
    end = start + timedelta(seconds=part.seconds)
    words = [span(start.astimezone(zone), end.astimezone(zone), part.all_day)]
    for rule in part.rules:
        words.append(translate(language, REPEATS.get(rule.frequency.lower(), marked("Repeats"))))
        if rule.interval > 1 and rule.frequency.lower() in REPEATS:
            words.append(translate(language, "every $n", n=rule.interval))
        if rule.until:
            words.append(translate(language, "until $day", day=rule.until.date()))
    return ", ".join(words)


def heading(language: Language, part: Part) -> str:
    title = part.title or translate(language, "Untitled appointment")
    is_off = part.status == "cancelled"
    return translate(language, "Cancelled: $title", title=title) if is_off else title


def in_full(language: Language, part: Part, zone: tzinfo) -> str:
    words = heading(language, part), schedule_of(language, part, zone), part.location
    return ", ".join(filter(None, words))


def title_of(language: Language, found: Occurrence) -> str:
    return found.title or translate(language, "Untitled appointment")


def hours_on(language: Language, found: Occurrence, start: datetime, end: datetime) -> str:
    """Its hours on the day from `start` to `end`."""
    if found.start <= start and found.end >= end:
        return translate(language, "All day")
    if found.start < start:
        return translate(language, "Until $time", time=f"{found.end:%H:%M}")
    if found.end > end:
        return translate(language, "From $time", time=f"{found.start:%H:%M}")
    return f"{found.start:%H:%M}" + (f"–{found.end:%H:%M}" if found.end != found.start else "")
