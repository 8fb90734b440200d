"""Reads uploaded .eml files and mbox mailboxes."""

import time
from dataclasses import replace
from typing import IO, Any

from pydantic import BaseModel

from lifeloom.core.app import App
from lifeloom.core.errors import InvalidError, LifeloomError
from lifeloom.core.failures import unexpected
from lifeloom.core.language import plural
from lifeloom.features.mail.arrivals import Arrival, in_commits
from lifeloom.features.mail.mailboxes import mails_in
from lifeloom.features.mail.parsing import is_mail, parse, starts_mailbox
from lifeloom.features.mail.store import route_of, store
from lifeloom.features.mail.trimming import trim_mail, trim_mailbox
from lifeloom.services.events.models import Upload
from lifeloom.services.intake.reader import FileInfo, Reader, Store, in_memory

TURN_SECONDS = 5  # of one step of the import
BATCH_MAILS = 200
BATCH_BYTES = 8 * 1024 * 1024
HEAD_BYTES = 4 * 1024 * 1024  # parsing takes ten times the size in memory


def _inspect_mail(filename: str, data: bytes) -> FileInfo:
    return FileInfo("message/rfc822", parse(data[:HEAD_BYTES]).sent_at)


def _read_mail(app: App, upload: Upload, data: bytes) -> Store:
    arrival = Arrival.of(parse(data), upload.occurred_at)
    return lambda tx: store(tx, [arrival], route_of(upload), upload=upload, is_mailbox=upload.quiet)


def _is_mailbox(filename: str, file: IO[bytes]) -> bool:
    return not filename.lower().endswith(".eml") and starts_mailbox(file.read(2000))


class _Place(BaseModel):
    offset: int = 0
    seen: int = 0
    unread: int = 0
    first_unread: int = 0
    reason: str = ""


def _read_mailbox(app: App, upload: Upload, file: IO[bytes]) -> Store | None:
    place, deadline = _Place.model_validate(upload.place or {}), time.monotonic() + TURN_SECONDS
    batch, start = list[Arrival](), file.seek(place.offset)

    def commit(resume_at: dict[str, Any] | None) -> None:
        for arrivals in (commits := in_commits(batch)):
            with app.transaction(upload.user_id) as tx:
                stored = tx.need(Upload, upload.id, lock=True)
                store(tx, arrivals, route_of(upload), upload=upload)
                if arrivals is commits[-1]:
                    stored.place = resume_at
        batch.clear()

    for raw, end in mails_in(file):
        place.offset, place.seen = end, place.seen + 1
        try:
            if not (mail := parse(raw)).is_binned:
                batch.append(Arrival.of(mail, upload.occurred_at))
        except Exception as error:  # noqa: BLE001 - one mail must not stop the rest
            reason = error if isinstance(error, LifeloomError) else unexpected("a mail", error)
            if not place.unread:
                place.first_unread, place.reason = place.seen, str(reason)
            place.unread += 1
        if len(batch) >= BATCH_MAILS or end - start >= BATCH_BYTES:
            commit(place.model_dump())
            start = end
            if time.monotonic() > deadline:
                return None
    commit(None)
    if place.unread:
        raise InvalidError(
            plural(
                "$n mail could not be read, and the rest are in. Number $first: $reason",
                "$n mails could not be read, and the rest are in. Number $first: $reason",
            ),
            n=place.unread,
            first=place.first_unread,
            reason=place.reason,
        )
    return lambda tx: None


READERS = [
    Reader(
        _is_mailbox,
        lambda filename, file: FileInfo("application/mbox", effort="long"),
        _read_mailbox,
        trim_mailbox,
    ),
    replace(in_memory(is_mail, _inspect_mail, _read_mail), trim=trim_mail),
]
