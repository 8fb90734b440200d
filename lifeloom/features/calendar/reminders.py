"""Reminds before each meeting. One timer serves all of a user's, and is set again on any change."""

from datetime import datetime, time, timedelta
from itertools import islice
from uuid import UUID

from lifeloom.core import clock, once, outbox
from lifeloom.core.accounts import preferences
from lifeloom.core.accounts.users import language_for, localise
from lifeloom.core.app import Tx
from lifeloom.core.jobs import Job
from lifeloom.features.calendar import wording
from lifeloom.features.calendar.models import AgendaOptions
from lifeloom.features.calendar.occurrences import MAX_AT_ONCE, Occurrence, in_order
from lifeloom.services.feed import notes
from lifeloom.services.notify.rules import PushOptions

RULE = "meetings"
LOOKS_AHEAD = timedelta(hours=1)  # then it looks again
MAX_AT_A_TIME = 10


def plan(tx: Tx, due_at: datetime | None = None) -> None:
    outbox.enqueue(tx, REMIND.kind, [outbox.own_subject(tx)], due_at)


def _remind(tx: Tx, due: set[UUID]) -> None:
    if not due:
        return
    now, told = clock.now(), 0
    lead = timedelta(minutes=preferences.load(tx, AgendaOptions).remind_minutes)
    again = now + LOOKS_AHEAD
    for found in islice(filter(_is_meeting, in_order(tx, now, again + lead, now)), MAX_AT_ONCE):
        if (wait := found.start - now - lead) > timedelta(0):
            again = now + wait
            break
        if once.first_time(tx, _name(found)) and told < MAX_AT_A_TIME:
            told += 1
            _tell(tx, found)
    if tx.sql("SELECT FROM appointments WHERE ends_at > %s LIMIT 1", now).rowcount:
        plan(tx, again)


def _is_meeting(found: Occurrence) -> bool:
    """Outlook writes some whole days as 24 hours from midnight."""
    is_long = found.end - found.start >= timedelta(hours=23)
    return not (found.all_day or (is_long and time() in (found.start.time(), found.slot.time())))


def _name(found: Occurrence) -> str:
    return f"meeting {found.series} {found.start.timestamp():.0f}"


def _tell(tx: Tx, found: Occurrence) -> None:
    if preferences.load(tx, PushOptions).mode(RULE) == "off":
        return
    what = wording.title_of(language_for(tx), found)
    title = localise(tx, "At $time: $title", time=f"{found.start:%H:%M}", title=what)
    when = wording.span(found.start, found.end, False)
    summary = " · ".join(filter(None, [when, found.location]))
    note = notes.add_note(tx, notes.Draft("reminder", title, summary, "", [found.event_id]))
    notes.announce(tx, note, RULE, subject=_name(found))


REMIND = Job(
    "remind_meetings",
    outbox.claiming(_remind, locks_events=True),
    workflow="reminder",
    is_timer=True,
    is_notice=True,
)
