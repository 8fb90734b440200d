"""Reads uploaded .eml files and mbox mailboxes."""

import codecs
import io
import re
import time
from collections.abc import Iterator
from datetime import datetime
from typing import IO, Any
from uuid import UUID

from pydantic import BaseModel

from lifeloom.core.app import App, Tx
from lifeloom.core.errors import InvalidError, LifeloomError
from lifeloom.core.failures import unexpected
from lifeloom.core.language import plural
from lifeloom.features.mail.parsing import parse, too_deep
from lifeloom.features.mail.storing import Arrival, Attach, store
from lifeloom.services.events.models import Upload
from lifeloom.services.intake.reader import AnyReader, FileInfo, Reader, Store, StreamReader
from lifeloom.services.intake.uploads import attach

TURN_SECONDS = 5  # of one step of the import
BATCH_MAILS = 200
BATCH_BYTES = 8 * 1024 * 1024
MAX_MAIL_BYTES = 100 * 1024 * 1024
_SEPARATOR = re.compile(rb"From \S* .{0,200}\d\d:\d\d.{0,200}\n")  # a sender and a date
_QUOTED_FROM = re.compile(rb"^>(>*From )", re.M)
_MAIL_HEADERS = re.compile(rb"^(from|date|message-id|mime-version|received):", re.I | re.M)


def _start_of(data: bytes) -> bytes:
    return data[:20_000].removeprefix(codecs.BOM_UTF8).lstrip()


def _is_mail(filename: str, data: bytes) -> bool:
    if filename.lower().endswith(".eml"):
        return True
    head = re.split(rb"\n\r?\n", _start_of(data), maxsplit=1)[0]
    names = {name.lower() for name in _MAIL_HEADERS.findall(head)}
    return len(names) >= 3 and re.match(rb"[\w-]+:", head) is not None


def _within(upload: Upload) -> Attach:
    """Mail that is attached to attached mail is not read: each level would store the rest again."""

    def unless_mail(tx: Tx, name: str, data: bytes, sent_at: datetime, quiet: bool) -> UUID:
        if _is_mail(name, data) or _is_mailbox(name, io.BytesIO(data)):
            raise too_deep()
        return attach(tx, name, data, sent_at, quiet)

    return unless_mail if upload.is_attachment else attach


def _inspect_mail(filename: str, data: bytes) -> FileInfo:
    return FileInfo("message/rfc822", parse(data).sent_at)


def _read_mail(app: App, upload: Upload, data: bytes) -> Store:
    arrival = Arrival.of(parse(data), upload.occurred_at)
    return lambda tx: store(
        tx, [arrival], _within(upload), upload_id=upload.id, is_mailbox=upload.quiet
    )


def _is_mailbox(filename: str, file: IO[bytes]) -> bool:
    is_named = filename.lower().endswith(".eml")
    return not is_named and _SEPARATOR.match(_start_of(file.read(2000))) is not None


def _mails_in(file: IO[bytes]) -> Iterator[tuple[bytes, int]]:
    """Each mail, and where the next begins."""
    mail, end = bytearray(), file.tell()
    for line in iter(lambda: file.readline(BATCH_BYTES), b""):
        if _SEPARATOR.match(line.removeprefix(codecs.BOM_UTF8)):
            if mail.strip():
                yield _QUOTED_FROM.sub(rb"\1", bytes(mail)), end
            mail.clear()
        elif len(mail) < MAX_MAIL_BYTES:
            mail += line
        end += len(line)
    if mail.strip():
        yield _QUOTED_FROM.sub(rb"\1", bytes(mail)), end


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
        with app.transaction(upload.user_id) as tx:
            tx.need(Upload, upload.id, lock=True).place = resume_at
            store(tx, batch, _within(upload), upload_id=upload.id)
        batch.clear()

    for raw, end in _mails_in(file):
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


READERS: list[AnyReader] = [
    StreamReader(
        _is_mailbox,
        lambda filename, file: FileInfo("application/mbox", effort="long"),
        _read_mailbox,
    ),
    Reader(_is_mail, _inspect_mail, _read_mail),
]
