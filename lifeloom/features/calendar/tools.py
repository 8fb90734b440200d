"""Tools for the agenda."""

import re
from datetime import date, timedelta
from typing import Annotated, Literal
from uuid import UUID

from pydantic import Field

from lifeloom.core.accounts.users import language_for, localise, today, zone_of
from lifeloom.core.app import Tx
from lifeloom.core.paging import Paging, slice_of
from lifeloom.features.calendar import caldav, editing, listing, occurrences, own_calendar, wording
from lifeloom.features.calendar.own_calendar import NewAppointment
from lifeloom.services.events.models import Event
from lifeloom.services.gateway.tool import ASKED_DOORS, Result, Source, ToolList, deleting, go_on
from lifeloom.services.llm.prompts import fence

SHOWN = Paging(limit=80)
USUAL_DAYS = timedelta(days=14)
SEARCHED_DAYS = timedelta(days=365)
LISTED = 50
_AGENDA_CUE = re.compile(
    r"\b(what|which|show|list|any|when|have|check)\b.{0,30}"
    r"\b(my (calendar|agenda|schedule)|meetings|appointments|next (meeting|appointment))\b"
    r"|\bam I (free|busy)\b|\bwhat('s| is| do I have) on (today|tomorrow|(this|next) week)"
    r"|(什么|哪些|看看|查看|列出).{0,6}(日程|日历|会议|安排)|(日程|安排).{0,4}(什么|哪些|怎么样)"
    r"|我.{0,8}(有空吗|有会吗|有什么会)",
    re.I,
)

FirstDay = Annotated[own_calendar.When | None, Field(description="first day; default: today")]
LastDay = Annotated[
    own_calendar.When | None,
    Field(description="last day; default: two weeks on, with a query a year"),
]
AppointmentId = Annotated[UUID, Field(description="from list_appointments")]

TOOLS = ToolList(
    r"calendar|appointment|meeting|schedul|postpone|\b(?:move|cancel|free|busy|how many times)\b"
    r"|日程|日历|会议|预约|安排|改到|推迟|提前|取消|有空|几次"
)


class NewInCalendar(NewAppointment):
    calendar: str = Field(default="", max_length=1000, description="its name, if there are several")


@TOOLS.read("standard", cue=_AGENDA_CUE)
def list_appointments(
    tx: Tx,
    query: str | None = None,
    start: FirstDay = None,
    end: LastDay = None,
    state: Literal["planned", "cancelled", "all"] = "planned",
    cursor: str | None = None,
) -> Result:
    """List and count the appointments in all of the user's calendars, past ones too."""
    first, last = (date.fromordinal(day.toordinal()) if day else None for day in (start, end))
    span = SEARCHED_DAYS if query else USUAL_DAYS
    first = first or (last - span if last and last < today(tx) else today(tx))
    last = last or first + span
    days = occurrences.days(tx, first, last + timedelta(1))
    groups, is_whole = listing.matching(tx, *days, query or "", state)
    page = slice_of(groups, Paging(cursor, LISTED))
    lines = [
        f"{'' if is_whole else 'At least '}{sum(map(len, groups))} appointments match ({state}) "
        f"from {first:%a %Y-%m-%d} to {last:%a %Y-%m-%d}."
    ]
    sources = dict[UUID, Source]()
    for found, *repeats in page.items:
        when = f"{found.start:%a} {wording.span(found.start, found.end, found.all_day)}"
        what = " · ".join(filter(None, [wording.title_of("en", found), found.location]))
        source = sources.setdefault(found.event_id, Source(found.event_id, f"{when} {what}"))
        facts = [when, *listing.traits(found, repeats), f"id {found.event_id}"]
        lines.append(f"{source.mark} {', '.join(facts)}\n{fence(what)}")
    if not is_whole:
        lines.append("The period holds too many to count. Ask for fewer days.")
    return Result("\n".join(lines) + go_on(page), list(sources.values()))


def _described(tx: Tx, new: NewAppointment) -> str:
    repeat = localise(tx, wording.REPEATS[new.repeat]) if new.repeat else ""
    return ", ".join(filter(None, [new.title, new.span(zone_of(tx)), repeat, new.location]))


@TOOLS.write("standard", undo=deleting(Event, own_calendar.delete))
def create_appointment(tx: Tx, new: NewAppointment) -> Result:
    """Add an appointment to Lifeloom's own calendar."""
    start, end, all_day = new.times(zone_of(tx))
    meanwhile = [] if all_day else occurrences.page(tx, start, end, SHOWN).items
    event_id = own_calendar.add(tx, new)
    text = f"Added for {start:%a} {new.span(zone_of(tx))}, with id {event_id}."
    if clashes := [each for each in meanwhile if not each.all_day]:
        text += f" It overlaps:\n{fence('; '.join(each.title for each in clashes[:5]))}"
    summary = localise(tx, "Added the appointment: $what", what=_described(tx, new))
    return Result(text, summary=summary, undo={"id": str(event_id)})


class _Change(editing.Change):
    id: AppointmentId


@TOOLS.write(undo=editing.undo)
def update_appointment(tx: Tx, asked: _Change) -> Result:
    """Move or edit any appointment. Give only what changes."""
    changed = editing.change(tx, asked.id, asked)
    if changed.undo is None:
        return Result("Nothing changed: it is like that already.")
    what = wording.in_full(language_for(tx), changed.part, zone_of(tx))
    text = f"Changed{' that date only' * bool(changed.part.replaces)}:\n{fence(what)}"
    summary = localise(tx, "Changed the appointment: $what", what=what)
    if not changed.is_own:
        text += (
            "\nTell the user that the calendar it came from was not changed, and nobody was told."
        )
        summary += f" · {localise(tx, 'The calendar that it came from was not changed.')}"
    return Result(text, summary=summary, undo=changed.undo)


@TOOLS.write(undo=own_calendar.restore)
def delete_appointment(tx: Tx, id: AppointmentId) -> Result:
    """Delete an appointment, with its repeats, from Lifeloom's own calendar."""
    form = own_calendar.delete(tx, id)
    what = _described(tx, NewAppointment.model_validate(form))
    summary = localise(tx, "Deleted the appointment: $what", what=what)
    return Result("Deleted.", summary=summary, undo=form)


def _preview(tx: Tx, new: NewInCalendar) -> str:
    return localise(
        tx,
        "Add an appointment to $calendar\n$what\n\n$description",
        calendar=caldav.target_named(tx, new.calendar).label,
        what=_described(tx, new),
        description=new.description,
    ).strip()


@TOOLS.outside(
    doors=ASKED_DOORS, is_available=lambda tx: bool(caldav.targets(tx)), preview=_preview
)
def create_caldav_appointment(tx: Tx, new: NewInCalendar) -> Result:
    """Add an appointment to a connected calendar instead. The user approves it first."""
    target = caldav.target_named(tx, new.calendar)
    caldav.add(tx, target, new)
    return Result(localise(tx, "Added to $calendar.", calendar=target.label))
