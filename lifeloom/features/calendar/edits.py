"""The user's edits of an appointment, laid over what its calendar says.

An edit holds each value as it was and as it is to be. It counts for as long as the calendar still
has the old value: a re-import keeps it, and a later change of the same thing there ends it.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cache
from typing import Any

from pydantic import TypeAdapter

from lifeloom.core.errors import InvalidError
from lifeloom.features.calendar.parts import Part, read_moment
from lifeloom.features.calendar.rules import UNIT_SECONDS, Rule, day_or_last
from lifeloom.features.calendar.series import Held, Series, starts_of

_WEEK = timedelta(days=7)


@dataclass(frozen=True)
class Edit:
    """Of the date that `was` replaces. Of the whole series, both have the times of some date."""

    was: Part
    now: Part

    @property
    def moves(self) -> bool:
        return self.was.times != self.now.times


@cache
def codec() -> TypeAdapter[list[Edit]]:
    return TypeAdapter(list[Edit])


def amended(series: Series, edits: Iterable[Edit]) -> Series:
    for edit in edits:
        series = _one_date(series, edit) if edit.was.replaces else _whole(series, edit)
    return series


def _words(part: Part, edit: Edit, *, always: bool = False) -> dict[str, Any]:
    old, new, own = vars(edit.was), vars(edit.now), vars(part)
    return {
        name: new[name]
        for name in ("title", "location", "status")
        if new[name] != old[name] and (always or own[name] == old[name])
    }


def _times(part: Part) -> dict[str, Any]:
    return {name: getattr(part, name) for name in ("start", "seconds", "zone", "all_day")}


def _with(held: Held, fields: dict[str, Any]) -> Held:
    return held._replace(part=replace(held.part, **fields), is_edited=True) if fields else held


def _one_date(series: Series, edit: Edit) -> Series:
    slot = series.clock.wall(read_moment(edit.was.replaces))
    if (held := series.at(slot)) is None:
        return series
    fields = _words(held.part, edit, always=held.is_own)
    if edit.moves and (held.is_own or held.part.times == edit.was.times):
        fields |= _times(edit.now)
    return replace(series, changes=series.changes | {slot: _with(held, fields)})


def _whole(series: Series, edit: Edit) -> Series:
    def reworded(held: Held) -> Held:
        return _with(held, _words(held.part, edit))

    if not (series.master and series.master.part.start):
        return series
    if edit.moves:
        with suppress(InvalidError):  # its calendar has since given it such a rule
            series = moved(series, edit)
    return Series(
        series.master and reworded(series.master),
        {slot: reworded(held) for slot, held in series.changes.items()},
        {slot: reworded(held) for slot, held in series.turns.items()},
    )


def moved(series: Series, edit: Edit) -> Series:
    """Every date moves as the edit's did. One that has a time of its own keeps it."""
    assert series.master and edit.was.start and edit.now.start
    main = series.master.part
    assert main.start
    old, new = main.wall(edit.was.placed(edit.was.start)), edit.now.start
    unskipped = replace(main, skipped=(), skipped_days=())
    if (main.seconds, main.all_day) != (edit.was.seconds, edit.was.all_day) or not any(
        starts_of(unskipped, old, old)
    ):
        return series
    if series.turns:
        raise too_intricate()
    rules = [_moved_rule(rule, old, new) for rule in main.rules]
    place = _placing(rules, old, new)
    fields = _times(edit.now) | {
        "start": place(main.start),
        "rules": tuple(replace(rule, until=rule.until and place(rule.until)) for rule in rules),
        "added": tuple(
            (place(start), edit.now.seconds if seconds == main.seconds else seconds)
            for start, seconds in main.added
        ),
        "skipped": tuple(map(place, main.skipped)),
        "skipped_days": tuple(place(main.wall(day)).date() for day in main.skipped_days),
    }
    changes = {
        place(slot): _with(held, _times(edit.now) | {"start": place(slot)})
        if held.part.times == replace(main, start=slot).times
        else held
        for slot, held in series.changes.items()
    }
    return Series(_with(series.master, fields), changes, {})


def _placing(rules: list[Rule], old: datetime, new: datetime) -> Callable[[datetime], datetime]:
    """Months differ in length, so there a date goes to the nearest that the new rule has."""
    monthly = [
        replace(rule, interval=1, until=None)
        for rule in rules
        if rule.frequency in ("MONTHLY", "YEARLY") and new.date() != old.date()
    ]

    def place(start: datetime) -> datetime:
        near = start + (new - old)
        found = (
            s for rule in monthly for s in rule.starts(near - _WEEK, near - _WEEK, near + _WEEK)
        )
        return next(found, near)

    return place


def _moved_rule(rule: Rule, old: datetime, new: datetime) -> Rule:
    days, later = rule.days, (new.date() - old.date()).days
    if rule.frequency in UNIT_SECONDS or rule.density > 1:
        raise too_intricate()
    rule = replace(rule, hours=(new.hour,), minutes=(new.minute,), seconds=(new.second,))
    if not later:
        return rule
    if rule.frequency in ("DAILY", "WEEKLY") and not (days.month_days or days.year_days):
        weekdays = tuple(sorted(((day + later) % 7, 0) for day, _ in days.weekdays))
        days = replace(days, weekdays=weekdays, week_start=(days.week_start + later) % 7)
        return replace(rule, days=days)
    several = len(days.weekdays) + len(days.month_days) > 1 and len(rule.positions) != 1
    if several or days.weeks or days.year_days or rule.frequency in ("DAILY", "WEEKLY"):
        raise too_intricate()
    if rule.frequency == "YEARLY" and len(days.months) == 1:
        days = replace(days, months=(new.month,))
    if len(days.weekdays) == 1 and days.months:  # such as the second Tuesday
        place = (new.day + 6) // 7
        weekdays = ((new.weekday(), place if place < 5 else -1),)
        return replace(rule, days=replace(days, weekdays=weekdays, month_days=()), positions=())
    if days.weekdays:
        raise too_intricate()
    month_days = day_or_last(new.day)
    positions = (-1,) if len(month_days) > 1 else ()
    return replace(rule, days=replace(days, month_days=month_days), positions=positions)


def too_intricate() -> InvalidError:
    return InvalidError(
        "This series cannot be moved like that as a whole. Move one date at a time, or change it "
        "in its calendar."
    )
