"""The agenda's pages: a month, a list of days, and the form for an appointment."""

import calendar
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from functools import partial
from itertools import islice
from typing import Any, Literal
from uuid import UUID

from babel.dates import format_date, format_skeleton
from fastapi import Response

from api.console.rendering import render
from api.routing import FullTx, Router
from lifeloom.core.accounts import preferences, users
from lifeloom.core.accounts.users import language_for, zone_of
from lifeloom.core.app import Tx
from lifeloom.core.clock import Day
from lifeloom.features.calendar import occurrences, own_calendar, store, wording
from lifeloom.features.calendar.models import AgendaOptions
from lifeloom.features.calendar.occurrences import Occurrence

router = Router()
MAX_SHOWN = 5000
LISTED_DAYS = 14


@dataclass(frozen=True)
class Shown:
    found: Occurrence
    title: str
    hours: str
    is_whole_day: bool


@dataclass
class Cell:
    day: date
    items: list[Shown] = field(default_factory=list)


def cells_of(tx: Tx, first: date, count: int) -> list[Cell]:
    """Each day, with everything that touches it."""
    cells, language = [Cell(first + timedelta(n)) for n in range(count)], language_for(tx)
    hours = [occurrences.days(tx, cell.day, cell.day) for cell in cells]
    for found in islice(
        occurrences.in_order(tx, hours[0][0], hours[-1][1], cancelled=True), MAX_SHOWN
    ):
        last = max(found.start, found.end - timedelta(seconds=1)).date()
        for n in range(
            max((found.start.date() - first).days, 0), min((last - first).days + 1, count)
        ):
            start, end = hours[n]
            words = wording.title_of(language, found), wording.hours_on(language, found, start, end)
            cells[n].items.append(Shown(found, *words, found.start <= start and end <= found.end))
    return cells


@router.get("/agenda")
def agenda_page(
    tx: FullTx, day: Day | None = None, view: Literal["month", "list"] = "month"
) -> Response:
    today, language = users.today(tx), language_for(tx)
    day = day or today
    if view == "month":
        weeks = calendar.Calendar().monthdatescalendar(day.year, day.month)
        cells = cells_of(tx, weeks[0][0], 7 * len(weeks))
        months = day.replace(day=1) - timedelta(1), day.replace(day=28) + timedelta(4)
        before, after = (each.replace(day=1) for each in months)
    else:
        cells = cells_of(tx, day, LISTED_DAYS)
        before, after = day - timedelta(LISTED_DAYS), day + timedelta(LISTED_DAYS)
    return render(
        tx,
        "agenda/page.html",
        view=view,
        today=today,
        day=day,
        before=before,
        after=after,
        cells=cells,
        has_any=store.has_appointments(tx),
        options=preferences.load(tx, AgendaOptions),
        worded=partial(format_skeleton, locale=language),
        weekday=partial(format_date, format="EEE", locale=language),
    )


@router.get("/agenda/new")
def new_appointment_page(tx: FullTx, day: Day | None = None) -> Response:
    now = users.local_now(tx)
    hour = min(now.hour + 1, 22) if day in (None, now.date()) else 9
    start = datetime.fromisoformat(f"{day or now.date()}T{hour:02}")
    new = own_calendar.NewAppointment.model_construct(title="", start=start)
    return _form(tx, new, None)


@router.get("/agenda/{event_id}/edit")
def appointment_page(tx: FullTx, event_id: UUID) -> Response:
    return _form(
        tx,
        own_calendar.NewAppointment.model_validate(own_calendar.form_of(tx, event_id)),
        event_id,
    )


def _form(tx: Tx, new: own_calendar.NewAppointment, event_id: UUID | None) -> Response:
    start, end, all_day = new.times(zone_of(tx))
    size = 10 if all_day else 16
    values: dict[str, Any] = {
        "start": start.isoformat()[:size],
        "end": (end - timedelta(all_day)).isoformat()[:size],
        "all_day": all_day,
        "repeats": wording.REPEATS,
    }
    return render(tx, "agenda/form.html", new=new, event_id=event_id, **values)
