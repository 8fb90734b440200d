"""Changes some fields of any appointment: of one date, or of the whole series."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from typing import Any, Literal
from uuid import UUID

from pydantic import BaseModel, Field

from lifeloom.core import clock
from lifeloom.core.accounts.users import wall_time, zone_of
from lifeloom.core.app import Tx
from lifeloom.core.errors import ConflictError, InvalidError
from lifeloom.features.calendar import edits, occurrences, own_calendar, store
from lifeloom.features.calendar.copies import Copy, copies_of, edits_of, series_of
from lifeloom.features.calendar.edits import Edit
from lifeloom.features.calendar.own_calendar import NewAppointment, Text, When
from lifeloom.features.calendar.parts import FOREVER, Part
from lifeloom.features.calendar.series import Series, Window, lay_out, starts_of
from lifeloom.services.todos.models import Repeat

_YEAR = timedelta(days=366)
_PERIODS = {"WEEKLY": "%G %V", "MONTHLY": "%Y %m"}


class Change(BaseModel):
    model_config = NewAppointment.model_config

    date: When | None = Field(default=None, description="only this date of a series")
    title: Text | None = Field(default=None, min_length=1, max_length=500)
    start: When | None = Field(
        default=None, description="ISO 8601, local time; for a whole series, of its next date"
    )
    end: When | None = Field(default=None, description="default: as long as before")
    location: Text | None = Field(default=None, max_length=500)
    description: Text | None = Field(default=None, max_length=10_000)
    repeat: Literal[Repeat, "never"] | None = None
    cancelled: bool | None = None


@dataclass(frozen=True)
class Changed:
    event_id: UUID
    part: Part  # as it is now
    is_own: bool
    undo: dict[str, Any] | None  # None if nothing changed


def change(tx: Tx, event_id: UUID, asked: Change) -> Changed:
    tx.lock_events()
    if not (copies := [copy for copy in copies_of(tx, event_id) if copy.counts]):
        raise ConflictError("That is not on the agenda. Look the appointment up there.")
    earlier = edits_of(copies)
    series = edits.amended(series_of(copies), earlier)
    was = _aimed_at(tx, series, asked)
    edit = Edit(was, _as_asked(tx, was, asked))
    own = next((copy for copy in copies if copy.row.form), None)
    undo: dict[str, Any] = {"id": str(event_id), "edits": store.stored(earlier)}
    if edit.moves and not was.replaces:
        edits.moved(series, edit)  # which may refuse
    if own and not was.replaces:
        undo["form"] = own_calendar.form_of(tx, own.event.id)
        own_calendar.change(tx, own.event.id, _as_form(own, edit, asked))
        is_same = undo["form"] == own_calendar.form_of(tx, own.event.id)
    elif asked.repeat or asked.description is not None:
        raise InvalidError(
            "The description and the repeat change only for a whole appointment in Lifeloom's own "
            "calendar. Leave them out."
        )
    elif not (is_same := edit.was == edit.now):
        store.set_edits(tx, copies, [*earlier, edit])
    copies = [copy for copy in copies_of(tx, event_id) if copy.counts]
    master = edits.amended(series_of(copies), edits_of(copies)).master
    rules = master.part.rules if master and not was.replaces else ()
    return Changed(event_id, replace(edit.now, rules=rules), bool(own), None if is_same else undo)


def undo(tx: Tx, before: dict[str, Any]) -> None:
    tx.lock_events()
    copies = copies_of(tx, UUID(before["id"]))
    if "form" in before:
        own_calendar.restore(tx, before["form"])
    else:
        store.set_edits(tx, copies, edits.codec().validate_python(before["edits"]))


def _aimed_at(tx: Tx, series: Series, asked: Change) -> Part:
    """One date, or the series with the times of the date that stands for it."""
    main = series.clock
    if main.start and not (series.repeats and asked.date):
        start = _anchor(tx, main, asked.start or asked.end) if series.repeats else main.start
        return main.once(start)
    slots = _slots_on(tx, series, asked.date) if asked.date else list(series.changes)
    if len(slots) != 1 or not (held := series.at(slots[0])) or not held.part.start:
        raise InvalidError(
            "That names no single date of this series. Give `date` as the agenda has it, with the "
            "time if there are several that day."
        )
    return replace(held.part.once(held.part.start), replaces=main.placed(slots[0]).isoformat())


def _slots_on(tx: Tx, series: Series, when: date) -> list[datetime]:
    wanted = _wall(tx, when)
    window = Window(*occurrences.days(tx, wanted.date(), wanted.date()), zone_of(tx))
    found = [each for run in lay_out(0, series, window) for each in run]
    for fits in (wanted.__eq__, lambda start: start.date() == wanted.date()):
        if slots := [each.slot for each in found if fits(wall_time(tx, each.start))]:
            return slots
    return [each.slot for each in found]


def _anchor(tx: Tx, main: Part, when: date | None) -> datetime:
    """Its date on that day, or else in that week or month, or else the nearest."""
    assert main.start
    wanted = _wall(tx, when or clock.now())
    period = _PERIODS.get(main.rules[0].frequency, "%Y") if main.rules else "%Y"

    def distance(start: datetime) -> tuple[bool, bool, timedelta]:
        local = wall_time(tx, main.placed(start))
        is_apart = local.strftime(period) != wanted.strftime(period)
        return local.date() != wanted.date(), is_apart, abs(local - wanted)

    near = (start for start, _ in starts_of(main, wanted - _YEAR, wanted + _YEAR))
    if not when:
        return next((start for start in near if start >= wanted), main.start)
    start = min(near, key=distance, default=main.start)
    if distance(start)[0] and any(len(rule.days.weekdays) > 1 for rule in main.rules):
        raise edits.too_intricate()  # which of its weekdays is to move?
    return start


def _wall(tx: Tx, when: date) -> datetime:
    return wall_time(tx, when) if isinstance(when, datetime) else datetime.combine(when, time())


def _as_asked(tx: Tx, was: Part, asked: Change) -> Part:
    """A new time is on the user's clock. A day without an end keeps the hours that it has."""
    assert was.start
    now = replace(was, **asked.model_dump(include={"title", "location"}, exclude_none=True))
    if asked.cancelled is not None and asked.cancelled != (was.status == "cancelled"):
        now = replace(now, status="cancelled" if asked.cancelled else "confirmed")
    if not (asked.start or asked.end):
        return now
    old, length = wall_time(tx, was.placed(was.start)), timedelta(seconds=was.seconds)
    start, end = asked.start or (old.date() if was.all_day else old), asked.end
    if not (isinstance(start, datetime) or was.all_day or (end and not isinstance(end, datetime))):
        start = datetime.combine(start, old.time())
    if not end and isinstance(start, datetime) != was.all_day:
        end = start + length - timedelta(days=was.all_day)
    begins, ends, all_day = NewAppointment(title="-", start=start, end=end).times(zone_of(tx))
    now = replace(now, seconds=int((ends - begins).total_seconds()), all_day=all_day)
    if (wall_time(tx, begins), all_day) == (old, was.all_day):
        return now
    return replace(now, start=wall_time(tx, begins), zone=None if all_day else zone_of(tx).key)


def _as_form(own: Copy, edit: Edit, asked: Change) -> NewAppointment:
    if asked.cancelled:
        raise InvalidError("It is in Lifeloom's own calendar. Delete it instead.")
    form = (own.row.form or {}) | asked.model_dump(
        include={"title", "location", "description", "repeat"}, exclude_none=True
    )
    if form["repeat"] == "never":
        form["repeat"] = None
    is_recast = form["repeat"] != (own.row.form or {})["repeat"]
    if edit.moves or is_recast:
        master = edits.amended(series_of([own]), [edit]).master
        assert master and edit.now.start
        part = edit.now if is_recast else master.part
        start = part.placed(_first_full(part))
        end = start + timedelta(seconds=part.seconds)
        days = {"start": start.date(), "end": end.date() - timedelta(1)}
        form |= days if part.all_day else {"start": start, "end": end}
    return NewAppointment.model_validate(form)


def _first_full(part: Part) -> datetime:
    """The form takes its day of the month from the start, so that skips a short month."""
    assert part.start
    days: Sequence[int] = part.rules[0].days.month_days if part.rules else ()
    starts = (
        start for start, _ in starts_of(part, part.start, min(part.start + 9 * _YEAR, FOREVER))
    )
    return next((start for start in starts if not days or start.day == days[-1]), part.start)
