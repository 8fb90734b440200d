"""An uploaded calendar without the appointments that the user deleted."""

import re
from collections.abc import Iterator, Sequence

from sqlmodel import select

from lifeloom.core.app import App
from lifeloom.features.calendar.entries import read_entries
from lifeloom.features.calendar.models import Appointment
from lifeloom.services.events.models import Event, Upload

_VEVENT = re.compile(rb"^BEGIN:VEVENT\b.*?^END:VEVENT\b[^\n]*\n?", re.I | re.M | re.S)
_FOLD = re.compile(rb"\r?\n[ \t]")
_UID = re.compile(rb"^UID[^:\n]*:(.*?)\s*$", re.I | re.M)


def without_deleted(app: App, upload: Upload, files: Sequence[bytes]) -> Iterator[bytes] | None:
    """Each of the calendars. None if a deleted one cannot be told by its UID."""
    with app.transaction(upload.user_id) as tx:
        own = Appointment.event_id == Event.id, Event.upload_id == upload.id
        kept = set(tx.exec(select(Appointment.uid_label).where(*own)))
        uids = {entry.uid for entry in read_entries(*files).entries}
        gone = {uid.encode() for uid in uids if tx.label("appointment", uid) not in kept}
    found = set[bytes]()

    def unless_deleted(vevent: re.Match[bytes]) -> bytes:
        if (uid := _UID.search(_FOLD.sub(b"", vevent[0]))) and uid[1] in gone:
            found.add(uid[1])
            return b""
        return vevent[0]

    trimmed = [_VEVENT.sub(unless_deleted, each) for each in files]
    return iter(trimmed) if found == gone else None
