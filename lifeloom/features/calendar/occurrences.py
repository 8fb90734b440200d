"""What is on the agenda in any range. Occurrences are worked out when asked for, never stored."""

import heapq
import re
from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta
from itertools import count, islice

from lifeloom.core.accounts.users import start_of, zone_of
from lifeloom.core.app import Tx
from lifeloom.core.errors import InvalidError
from lifeloom.core.paging import Page, Paging, bad_cursor
from lifeloom.features.calendar import edits
from lifeloom.features.calendar.parts import codec
from lifeloom.features.calendar.series import Held, Occurrence, Window, joined, lay_out

__all__ = ["Occurrence", "between", "days", "in_order", "page"]

MAX_AT_ONCE = 50_000
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# Every copy of each appointment that has a copy in the range: another may have moved it away.
_NEAR = """
    SELECT min(starts_at), uid_label, array_agg(event_id), array_agg(parts),
           array_agg(form IS NOT NULL), (array_agg(edits) FILTER (WHERE edits IS NOT NULL))[1]
    FROM appointments WHERE standing IN ('applied', 'confirmed') AND uid_label = ANY(ARRAY(
        SELECT uid_label FROM appointments WHERE ends_at >= %s AND starts_at < %s))
    GROUP BY uid_label ORDER BY 1, 2
"""


def between(tx: Tx, start: datetime, end: datetime, *, cancelled: bool = False) -> list[Occurrence]:
    """What overlaps the range, earliest first. `end` is not part of it."""
    return list(islice(in_order(tx, start, end, cancelled=cancelled), MAX_AT_ONCE))


def days(tx: Tx, first: date, end: date) -> tuple[datetime, datetime]:
    """The user's days from `first` until before `end`. The same day twice means that day."""
    if end < first:
        raise InvalidError("The end is before the start. Swap them.")
    return start_of(tx, first), start_of(tx, max(end, first + timedelta(1)))


def in_order(
    tx: Tx,
    start: datetime,
    end: datetime,
    not_before: datetime | None = None,
    *,
    cancelled: bool = False,
) -> Iterator[Occurrence]:
    """Lazy: an appointment is not even decrypted until the order reaches it."""
    window, tie = Window(start, end, zone_of(tx), not_before), count()
    heap: list[tuple[float, bool, int, int, Occurrence, Iterator[Occurrence]]] = []

    def advance(run: Iterator[Occurrence], place: int) -> None:
        if found := next(run, None):
            key = found.start.timestamp(), not found.all_day, found.series, place
            heapq.heappush(heap, (*key, found, run))

    def until(moment: float) -> Iterator[Occurrence]:
        while heap and heap[0][0] < moment:
            *_, place, found, run = heapq.heappop(heap)
            if cancelled or found.status != "cancelled":
                yield found
            advance(run, place)

    for earliest, label, event_ids, sealed, are_own, edited in tx.sql(_NEAR, start, end).all():
        yield from until(earliest.timestamp())
        held = [
            Held(part, event_id, is_own)
            for event_id, parts, is_own in zip(event_ids, sealed, are_own, strict=True)
            for part in codec().validate_json(tx.app.keyring.open(parts))
        ]
        series = joined(held)
        if edited:
            series = edits.amended(series, edits.codec().validate_json(tx.app.keyring.open(edited)))
        for run in lay_out(label, series, window):
            advance(run, next(tie))
    yield from until(float("inf"))


def page(
    tx: Tx, start: datetime, end: datetime, paging: Paging, *, cancelled: bool = False
) -> Page[Occurrence]:
    """The cursor is the next start, and how many with that start were given already."""
    since, given = None, 0
    if paging.cursor:
        if not (cursor := re.fullmatch(r"(-?[0-9]{1,12})_([0-9]{1,7})", paging.cursor)):
            raise bad_cursor()
        if not -6 * 10**10 < int(cursor[1]) <= end.timestamp():
            raise bad_cursor()
        since, given = _EPOCH + timedelta(seconds=int(cursor[1])), int(cursor[2])
    found = in_order(tx, max(start, since or start), end, since, cancelled=cancelled)
    items = list(islice(found, given + paging.limit + 1))
    if len(items) <= given + paging.limit:
        return Page(items[given:])
    following = items.pop().start.timestamp()
    same = sum(item.start.timestamp() == following for item in items)
    return Page(items[given:], f"{following:.0f}_{same}")


def meeting_times(tx: Tx, start: date, end: date) -> list[datetime]:
    return [each.start for each in between(tx, *days(tx, start, end)) if not each.all_day]
