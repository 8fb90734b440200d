"""Which request comes next. Each feed's cursor is the span of days that it has covered."""

from collections.abc import Collection, Iterator
from datetime import date, timedelta
from typing import Any, NamedTuple

from lifeloom.features.health.garmin.feeds import DETAILS, RANGE_DAYS, SUMMARIES, Feed

_DAY = timedelta(days=1)


class Step(NamedTuple):
    feed: Feed
    start: date
    end: date


class Plan:
    """Summaries before details; in each, the latest days and then history, newest first."""

    def __init__(self, cursor: dict[str, Any], today: date, history_days: int) -> None:
        self._today, self._history_days = today, history_days
        self._covered = {
            name: (date.fromisoformat(first), date.fromisoformat(last))
            for name, (first, last) in cursor.get("covered", {}).items()
        }
        # A run that goes on with an unfinished one does not read the latest days again.
        self._fresh = set(cursor.get("fresh", []) if cursor.get("day") == str(today) else [])

    def cursor(self, is_finished: bool = False) -> dict[str, Any]:
        return {
            "covered": {name: list(map(str, span)) for name, span in self._covered.items()},
            "day": str(self._today),
            "fresh": [] if is_finished else sorted(self._fresh),
        }

    def steps(self, failed: Collection[str]) -> Iterator[Step]:
        """The caller reports each step as `done`, or adds its feed's name to `failed`."""
        for feeds in (SUMMARIES, DETAILS):
            for feed in feeds:
                for step in self._latest(feed):
                    if feed.name not in failed:
                        yield step
            while earlier := [
                past for feed in feeds if feed.name not in failed if (past := self._earlier(feed))
            ]:
                yield max(earlier, key=lambda each: each.end)

    def done(self, step: Step) -> None:
        first, last = self._covered.get(step.feed.name, (step.start, step.end))
        self._covered[step.feed.name] = min(first, step.start), max(last, step.end)
        if step.end >= self._today:
            self._fresh.add(step.feed.name)

    def is_settled(self, day: date) -> bool:
        """Whether steps were asked for, and so tell whether the watch was worn that day."""
        first, last = self._covered.get("steps", (date.max, date.min))
        return first <= day <= last - 3 * _DAY

    def _oldest(self, feed: Feed) -> date:
        days = min(self._history_days, feed.max_history or self._history_days)
        return self._today - (days - 1) * _DAY

    def _latest(self, feed: Feed) -> list[Step]:
        if feed.name in self._fresh:
            return []
        last = min(self._covered.get(feed.name, (None, self._today))[1], self._today)
        start = min(self._today - (feed.reread_days - 1) * _DAY, last - 2 * _DAY)
        start, length = max(start, min(self._oldest(feed), last)), _length(feed)
        starts = (start + n * length for n in range((self._today - start) // length + 1))
        return [Step(feed, each, min(each + length - _DAY, self._today)) for each in starts]

    def _earlier(self, feed: Feed) -> Step | None:
        end, oldest = self._covered[feed.name][0] - _DAY, self._oldest(feed)
        return Step(feed, max(end - _length(feed) + _DAY, oldest), end) if end >= oldest else None


def _length(feed: Feed) -> timedelta:
    return RANGE_DAYS * _DAY if feed.is_range else _DAY
