"""Stores entries: an event for search, and a copy for the agenda."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from itertools import batched
from typing import Any
from uuid import UUID

from sqlmodel import col, delete, select

from lifeloom.core import clock
from lifeloom.core.accounts.users import language_for, zone_of
from lifeloom.core.app import Tx
from lifeloom.core.language import translate
from lifeloom.core.rows import has_any
from lifeloom.core.upserts import upsert
from lifeloom.features.calendar import reminders, wording
from lifeloom.features.calendar.models import KIND, TOPIC, Appointment
from lifeloom.features.calendar.parts import Entry, bounds, codec
from lifeloom.features.calendar.zones import tzinfo_of
from lifeloom.services.events.models import Upload
from lifeloom.services.events.stream import Draft, delete_events
from lifeloom.services.search.index import record

SOURCE = "calendar"
BATCH = 1000
NEAR = timedelta(days=14)  # the reasoning reads such appointments and invitations, and no others
# Messages between attendees and organiser. They can be searched, and change no appointment.
ANSWERS = ("REPLY", "COUNTER", "DECLINECOUNTER", "REFRESH")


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
        drafts = [_draft(tx, entries[name], source, name, upload) for name in names]
        event_ids |= zip(names, record(tx, drafts).ids, strict=True)
        rows = [
            _row(tx, entries[name], event_ids[name], upload is not None) | {"form": form}
            for name in names
            if entries[name].method not in ANSWERS
        ]
        upsert(tx, Appointment, rows, ["event_id"], Appointment.model_fields.keys() - {"id"})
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


def _row(tx: Tx, entry: Entry, event_id: UUID, is_upload: bool) -> dict[str, Any]:
    starts_at, ends_at = bounds(entry.parts)
    return {
        "event_id": event_id,
        "uid_label": tx.label("appointment", entry.uid),
        "is_invitation": is_upload and entry.method == "REQUEST",
        "starts_at": starts_at,
        "ends_at": ends_at,
        "parts": codec().dump_python(entry.parts, mode="json", exclude_defaults=True),
    }


def _draft(tx: Tx, entry: Entry, source: str, name: str, upload: Upload | None) -> Draft:
    main, language, zone = entry.parts[0], language_for(tx), zone_of(tx)
    start: datetime = clock.now()
    if main.start:
        start = main.start.replace(tzinfo=tzinfo_of(main.zone) if main.zone else zone)
    title = main.title or translate(language, "Untitled appointment")
    if entry.method in ANSWERS:
        title = translate(language, "Answer to an invitation: $title", title=title)
    elif main.status == "cancelled":
        title = translate(language, "Cancelled: $title", title=title)
    when = wording.schedule_of(language, main, start, zone) if main.start else ""
    is_news = entry.method not in ("", "PUBLISH") or abs(start - clock.now()) < NEAR
    return Draft(
        source=source,
        external_id=name,
        kind=KIND,
        title=title,
        text=f"{when}\n{entry.details}".strip(),
        author=entry.organiser,
        occurred_at=start,
        upload_id=upload.id if upload else None,
        quiet=not is_news or bool(upload and upload.quiet),
    )


def has_appointments(tx: Tx) -> bool:
    return has_any(tx, Appointment)
