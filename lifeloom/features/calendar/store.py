"""Stores entries: an event for search, and a copy for the agenda."""

from collections.abc import Collection, Mapping, Sequence
from itertools import batched
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

from sqlmodel import col, delete, select

from lifeloom.core import clock, outbox
from lifeloom.core.app import Tx
from lifeloom.core.jobs import Job
from lifeloom.core.rows import has_any
from lifeloom.core.upserts import upsert
from lifeloom.features.calendar import drafts, edits, organisers, reminders
from lifeloom.features.calendar.copies import Copy, copies_by_label, edits_of, series_of
from lifeloom.features.calendar.models import TOPIC, Appointment
from lifeloom.features.calendar.parts import Entry, bounds, codec
from lifeloom.services.events.models import Upload
from lifeloom.services.events.stream import delete_events
from lifeloom.services.search.index import record

SOURCE = "calendar"
BATCH = 1000
REWORDED_AT_ONCE = 100  # on a change of zone, the nearest in time; a job does the rest

_RENEWED = ("uid_label", "is_invitation", "starts_at", "ends_at", "parts", "form")
_CONTESTED = """
    SELECT uid_label FROM appointments WHERE uid_label = ANY(%s::bigint[]) GROUP BY uid_label
    HAVING count(edits) > 0 OR (count(sender) > 0 AND count(*) > 1)
"""
_NOT_APPLIED = """
    SELECT event_id FROM appointments JOIN events ON events.id = event_id
    WHERE upload_id = %s AND standing IN ('doubted', 'refused')
"""
_NEAREST_FIRST = """
    SELECT event_id FROM appointments
    ORDER BY greatest(starts_at - %s, %s - ends_at, interval '0') NULLS LAST
"""


def keep(
    tx: Tx,
    entries: Mapping[str, Entry],
    source: str = SOURCE,
    upload: Upload | None = None,
    form: dict[str, Any] | None = None,
) -> dict[str, UUID]:
    """Add or replace entries, given by external id. Returns the id of each one's event."""
    event_ids: dict[str, UUID] = {}
    for names in batched(entries, BATCH):
        worded = [drafts.draft_of(tx, entries[name], source, name, upload) for name in names]
        event_ids |= zip(names, record(tx, worded).ids, strict=True)
        rows = [_row(tx, entries[n], event_ids[n], upload) | {"form": form} for n in names]
        upsert(tx, Appointment, rows, ["event_id"], _RENEWED)
        restate(tx, tx.sql(_CONTESTED, [row["uid_label"] for row in rows]).scalars().all())
    if entries:
        changed(tx)
    return event_ids


def drop(tx: Tx, event_ids: Sequence[UUID]) -> None:
    """For appointments deleted in their calendar. A mailed invitation does not bring one back."""
    for ids in batched(event_ids, BATCH):
        tx.lock_events()
        labels = select(Appointment.uid_label).where(col(Appointment.event_id).in_(ids))
        invitations = col(Appointment.is_invitation), col(Appointment.uid_label).in_(labels)
        tx.exec(delete(Appointment).where(*invitations))
        delete_events(tx, ids)
        changed(tx)


def changed(tx: Tx) -> None:
    reminders.plan(tx)
    tx.announce(TOPIC)


def stored(made: list[edits.Edit]) -> list[dict[str, Any]]:
    return list(edits.codec().dump_python(made, mode="json", exclude_defaults=True))


def set_edits(tx: Tx, copies: Sequence[Copy], made: list[edits.Edit]) -> None:
    for copy in copies:
        copy.row.edits = stored(made) or None
    restate(tx, [copies[0].row.uid_label])


def restate(tx: Tx, labels: Collection[int]) -> None:
    """Decide which copies of these appointments count, and word their events as things stand."""
    if not labels:
        return
    worded = []
    for copies in copies_by_label(tx, labels).values():
        made = edits_of(copies)
        organisers.judge(tx, copies)
        edited = edits.amended(series_of(c for c in copies if c.counts), made) if made else None
        for copy in copies:
            copy.row.edits = (stored(made) or None) if copy.counts else None
            worded.append(drafts.restated(tx, copy, edited if copy.counts else None))
    tx.flush()
    record(tx, worded, followed_up=False)
    changed(tx)


def _restate_events(tx: Tx, event_ids: Collection[UUID]) -> None:
    labels = select(Appointment.uid_label).where(col(Appointment.event_id).in_(event_ids))
    restate(tx, set(tx.exec(labels)))


def judge_again(tx: Tx, upload_id: UUID) -> None:
    """The organiser, or the user, may now have sent a file that a stranger sent first."""
    outbox.enqueue(tx, RESTATE.kind, tx.sql(_NOT_APPLIED, upload_id).scalars().all())


def follow_zone(tx: Tx, old: ZoneInfo) -> None:
    """Search needs each appointment's time as text, so that text is written again."""
    event_ids = tx.sql(_NEAREST_FIRST, clock.now(), clock.now()).scalars().all()
    _restate_events(tx, event_ids[:REWORDED_AT_ONCE])
    outbox.enqueue(tx, RESTATE.kind, event_ids[REWORDED_AT_ONCE:])


def _row(tx: Tx, entry: Entry, event_id: UUID, upload: Upload | None) -> dict[str, Any]:
    starts_at, ends_at = bounds(entry.parts)
    sender = None
    if upload and upload.is_attachment:
        sender = next((each for each in upload.senders[:1] if each not in entry.guests), "")
    return {
        "event_id": event_id,
        "uid_label": tx.label("appointment", entry.uid),
        "is_invitation": upload is not None and entry.method == "REQUEST",
        "starts_at": starts_at,
        "ends_at": ends_at,
        "parts": codec().dump_python(entry.parts, mode="json", exclude_defaults=True),
        "sender": sender,
        "standing": drafts.standing_of(entry),
    }


def has_appointments(tx: Tx) -> bool:
    return has_any(tx, Appointment)


RESTATE = Job(
    "restate_appointments", outbox.claiming(_restate_events, locks_events=True), batch=200
)
