"""The agenda as a model reads it: filtered, and with a series' like dates on one line."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from functools import cache
from uuid import UUID

from lifeloom.core.app import Tx
from lifeloom.core.rows import by_id
from lifeloom.features.calendar.occurrences import MAX_AT_ONCE, Occurrence, between
from lifeloom.services.events.models import Event
from lifeloom.services.search.terms import has_words

NAMED_DATES = 14


def matching(
    tx: Tx, start: datetime, end: datetime, words: str, state: str
) -> tuple[list[list[Occurrence]], bool]:
    """Groups of occurrences that differ only in their day, and whether the whole range was read."""
    found = between(tx, start, end, cancelled=state != "planned")
    events = by_id(tx, Event, list({each.event_id for each in found})) if words else {}

    @cache
    def matches(event_id: UUID, title: str, location: str) -> bool:
        details = events[event_id].text.partition("\n")[2] if event_id in events else ""
        return has_words(f"{title} {location} {details}", words)

    groups = defaultdict[object, list[Occurrence]](list)
    for each in found:
        is_in_state = state != "cancelled" or each.status == "cancelled"
        if is_in_state and matches(each.event_id, each.title, each.location):
            hours = each.start.time(), each.end - each.start
            groups[each.series, each.title, each.location, each.status, hours].append(each)
    return list(groups.values()), len(found) < MAX_AT_ONCE


def traits(found: Occurrence, repeats: Sequence[Occurrence]) -> list[str]:
    words = ["all day"] * found.all_day + [found.status] * (found.status != "confirmed")
    words += ["changed in Lifeloom only"] * (found.is_edited and not found.is_own)
    if not repeats:
        return words + ["part of a series"] * found.repeats
    days = " ".join(f"{each.start:%a %m-%d}" for each in repeats[:NAMED_DATES])
    rest = len(repeats) - NAMED_DATES
    more = f" and {rest} more days until {repeats[-1].start.date()}" if rest > 0 else ""
    return [*words, f"likewise on {days}{more}"]
