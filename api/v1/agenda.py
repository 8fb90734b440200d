"""The agenda, and the links between notes."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Annotated
from uuid import UUID

from fastapi import Query
from pydantic import BaseModel, Field

from api.routing import FullTx, ReaderTx, Router
from lifeloom.core.accounts import preferences, users
from lifeloom.core.clock import Day
from lifeloom.core.paging import Page, Paging
from lifeloom.features.calendar import editing, occurrences, own_calendar, store
from lifeloom.features.calendar.models import AgendaOptions
from lifeloom.features.calendar.occurrences import Occurrence
from lifeloom.features.vault import links
from lifeloom.services.events import stream

router = Router(tags=["calendar and notes"])
USUAL_DAYS = timedelta(days=7)
USUAL_ITEMS = 1000  # a year of most calendars


class OccurrenceView(BaseModel):
    start: datetime | date
    end: datetime | date = Field(description="for all day, the day after the last")
    title: str
    all_day: bool
    location: str
    status: str = Field(description="confirmed, tentative or cancelled")
    repeats: bool
    is_own: bool = Field(description="in Lifeloom's own calendar")
    is_edited: bool = Field(description="changed here, over what its calendar says")
    event_id: UUID


@dataclass(frozen=True)
class Saved:
    event_id: UUID


def _view(found: Occurrence) -> OccurrenceView:
    days = {"start": found.start.date(), "end": found.end.date()} if found.all_day else {}
    return OccurrenceView.model_validate(vars(found) | days)


@router.get("/calendar")
def list_occurrences(
    tx: ReaderTx,
    start: Annotated[Day | None, Query(description="default: today")] = None,
    end: Annotated[Day | None, Query(description="not included; default: a week on")] = None,
    cancelled: Annotated[bool, Query(description="include cancelled occurrences")] = False,
    cursor: Annotated[str | None, Query(max_length=200)] = None,
    limit: Annotated[int | None, Query(ge=1, le=200, description="without it, 1,000")] = None,
) -> Page[OccurrenceView]:
    """Every calendar's occurrences that overlap these days in the user's zone, earliest first."""
    first = start or users.today(tx)
    days = occurrences.days(tx, first, end or first + USUAL_DAYS)
    paging = Paging(cursor, limit or USUAL_ITEMS)
    return occurrences.page(tx, *days, paging, cancelled=cancelled).map(_view)


@router.post("/calendar/appointments", status_code=201)
def add_appointment(tx: FullTx, new: own_calendar.NewAppointment) -> Saved:
    """In Lifeloom's own calendar."""
    return Saved(own_calendar.add(tx, new))


@router.put("/calendar/appointments/{event_id}")
def change_appointment(tx: FullTx, event_id: UUID, new: own_calendar.NewAppointment) -> Saved:
    return Saved(own_calendar.change(tx, event_id, new))


@router.patch("/calendar/appointments/{event_id}")
def edit_appointment(tx: FullTx, event_id: UUID, change: editing.Change) -> Saved:
    """Changes what is given, of any calendar's appointment. That calendar itself is not changed."""
    return Saved(editing.change(tx, event_id, change).event_id)


@router.delete("/calendar/appointments/{event_id}", status_code=204)
def delete_appointment(tx: FullTx, event_id: UUID) -> None:
    own_calendar.delete(tx, event_id)


@router.get("/settings/calendar")
def get_calendar_settings(tx: ReaderTx) -> AgendaOptions:
    return preferences.load(tx, AgendaOptions)


@router.patch("/settings/calendar")
def change_calendar_settings(tx: FullTx, options: AgendaOptions) -> AgendaOptions:
    preferences.change(tx, AgendaOptions, options.model_dump(exclude_unset=True))
    store.changed(tx)
    return preferences.load(tx, AgendaOptions)


@router.get("/events/{event_id}/links")
def get_links(tx: ReaderTx, event_id: UUID) -> links.Links:
    """The notes that a note of the vault links to, and those that link to it."""
    return links.links_of(tx, stream.get_event(tx, event_id).id)
