"""Lifeloom's own calendar, and writing an appointment as iCalendar."""

import re
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta
from typing import Annotated, Any
from uuid import UUID
from zoneinfo import ZoneInfo

from dateutil.relativedelta import relativedelta
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, WithJsonSchema

from lifeloom.core import clock
from lifeloom.core.accounts.users import zone_of
from lifeloom.core.app import Tx
from lifeloom.core.columns import new_id
from lifeloom.core.errors import ConflictError, InvalidError
from lifeloom.features.calendar import edits, store, wording
from lifeloom.features.calendar.copies import Copy, copies_of, edits_of
from lifeloom.features.calendar.entries import read_entries
from lifeloom.features.calendar.parts import LONGEST, Part, read_moment
from lifeloom.features.calendar.rules import day_or_last
from lifeloom.services.todos.models import Repeat

USUAL_LENGTH = timedelta(hours=1)
WEEKDAYS_RULE = "FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR"
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff\ufffe\uffff]")


def _when(given: object) -> date:
    moment = given if isinstance(given, date) else read_moment(str(given))
    if not 1000 <= moment.year <= 8900:
        raise ValueError("the year must be between 1000 and 8900")
    return moment


# Pydantic's own union would take a time at midnight for a date.
When = Annotated[datetime | date, BeforeValidator(_when), WithJsonSchema({"type": "string"})]
Text = Annotated[str, AfterValidator(lambda text: _CONTROL.sub("", text))]


class NewAppointment(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True, coerce_numbers_to_str=True)

    title: Text = Field(min_length=1, max_length=500)
    start: When = Field(description="ISO 8601 in the user's local time; a date for all day")
    end: When | None = Field(default=None, description="default: an hour later; all day: last day")
    location: Text = Field(default="", max_length=500)
    description: Text = Field(default="", max_length=10_000)
    repeat: Repeat | None = None

    def times(self, zone: ZoneInfo) -> tuple[datetime, datetime, bool]:
        """The start, the end, and whether it is all day."""
        all_day = not isinstance(self.start, datetime)
        start = _local(self.start, zone)
        if self.end and all_day == isinstance(self.end, datetime):
            raise InvalidError("Give the start and the end both as dates, or both with times.")
        end = _local(self.end, zone) if self.end else start + USUAL_LENGTH * (not all_day)
        if end < start:
            raise InvalidError("The end is before the start. Swap them.")
        if end - start > LONGEST:
            raise InvalidError("An appointment cannot last over 100 years. Correct its end.")
        return start, end + timedelta(all_day), all_day

    def span(self, zone: ZoneInfo) -> str:
        return wording.span(*self.times(zone))


def _local(moment: date, zone: ZoneInfo) -> datetime:
    exact = moment if isinstance(moment, datetime) else datetime.combine(moment, time())
    return clock.aware(exact, zone).astimezone(zone).replace(microsecond=0)


def _rule(repeat: Repeat, start: datetime) -> str:
    """By itself, RFC 5545 skips a month that lacks the day. Here it gets its last day."""
    if repeat == "weekdays":
        return WEEKDAYS_RULE
    rule, days = f"FREQ={repeat.upper()}", day_or_last(start.day)
    if repeat == "monthly" and len(days) > 1:
        return f"{rule};BYMONTHDAY={','.join(map(str, days))};BYSETPOS=-1"
    if repeat == "yearly" and (start.month, start.day) == (2, 29):
        return f"{rule};BYMONTH=2;BYMONTHDAY=28,29;BYSETPOS=-1"
    return rule


def as_ics(new: NewAppointment, uid: str, zone: ZoneInfo, *, defines_zone: bool = False) -> str:
    import icalendar

    start, end, all_day = new.times(zone)
    event, calendar = icalendar.Event(), icalendar.Calendar()
    fields: dict[str, Any] = {"uid": uid, "dtstamp": clock.now(), "summary": new.title}
    for name, moment in ("dtstart", start), ("dtend", end):
        # A series keeps its hour when the clocks change.
        fields[name] = (
            moment.date() if all_day else moment if new.repeat else moment.astimezone(UTC)
        )
    if new.repeat:
        fields["rrule"] = icalendar.vRecur.from_ical(_rule(new.repeat, start))
    fields |= {"location": new.location, "description": new.description}
    for name, value in fields.items():
        if value:
            event.add(name, value)
    calendar.add("version", "2.0")
    calendar.add("prodid", "-//Lifeloom//Agenda//EN")
    calendar.add_component(event)
    if defines_zone:
        calendar.add_missing_timezones()
    return bytes(calendar.to_ical()).decode()


def add(tx: Tx, new: NewAppointment, uid: str | None = None, zone: ZoneInfo | None = None) -> UUID:
    """Returns its event's id. With the `uid` of an earlier one, it replaces that."""
    uid, zone = uid or str(new_id()), zone or zone_of(tx)
    form = new.model_dump(mode="json") | {"uid": uid}
    if isinstance(new.start, datetime):  # with offsets, in case the user's zone changes
        start, end, _ = new.times(zone)
        form |= {"start": start.isoformat(), "end": end.isoformat()}
    [entry] = read_entries(as_ics(new, uid, zone)).entries
    return store.keep(tx, {uid: entry}, form=form)[uid]


def _own(tx: Tx, event_id: UUID) -> Copy:
    own = next((copy for copy in copies_of(tx, event_id) if copy.row.form), None)
    if own is None:
        raise ConflictError("That appointment belongs to another calendar. Change it there.")
    return own


def form_of(tx: Tx, event_id: UUID) -> dict[str, Any]:
    """What `restore` needs, and `NewAppointment` accepts."""
    own = _own(tx, event_id)
    zone = own.parts[0].zone if own.parts[0].rules else None
    return (own.row.form or {}) | {"zone": zone, "edits": own.row.edits or []}


def restore(tx: Tx, form: dict[str, Any]) -> UUID:
    zone = ZoneInfo(form["zone"]) if form.get("zone") else None
    event_id = add(tx, NewAppointment.model_validate(form), form["uid"], zone)
    store.set_edits(tx, [_own(tx, event_id)], edits.codec().validate_python(form.get("edits", [])))
    return event_id


def change(tx: Tx, event_id: UUID, new: NewAppointment) -> UUID:
    """A series stays on the clock on which it was made, unless it is given another hour."""
    tx.lock_events()
    own, form, zone = _own(tx, event_id), form_of(tx, event_id), None
    before, made = own.parts[0], edits_of([own])
    start, end, all_day = new.times(zone_of(tx))
    if form["zone"] and before.start and not all_day:
        new = new.model_copy(update={"start": start, "end": end})
        zone = ZoneInfo(form["zone"]) if before.wall(start).time() == before.start.time() else None
    event_id = add(tx, new, form["uid"], zone)
    if made:
        own = _own(tx, event_id)
        kept = [_carried(each, before, own.parts[0]) for each in made] if new.repeat else []
        store.set_edits(tx, [own], kept)
    return event_id


def _carried(edit: edits.Edit, old: Part, new: Part) -> edits.Edit:
    """An edit of one date stays with that date when the series moves."""
    assert old.start and new.start
    slot = old.wall(read_moment(edit.was.replaces))
    later, rule, day = (new.start.date() - old.start.date()).days, new.rules[0], slot.date()
    if rule.frequency == old.rules[0].frequency and rule.days != old.rules[0].days:
        if abs(later) < 7 or rule.frequency == "WEEKLY":
            day += timedelta(later if abs(later) < 7 else later % 7)
        else:
            month = new.start.month if rule.frequency == "YEARLY" else day.month
            day += relativedelta(month=month, day=new.start.day)
    replaces = new.placed(datetime.combine(day, new.start.time())).isoformat()
    return replace(edit, was=replace(edit.was, replaces=replaces))


def delete(tx: Tx, event_id: UUID) -> dict[str, Any]:
    form = form_of(tx, event_id)
    store.drop(tx, [_own(tx, event_id).event.id])
    return form
