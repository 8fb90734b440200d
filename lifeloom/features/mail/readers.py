"""Reads uploaded .eml files and mbox mailboxes."""

import codecs
import io
import re
from collections.abc import Iterator
from datetime import datetime
from typing import IO
from uuid import UUID

from lifeloom.core.app import App, Tx
from lifeloom.core.backlog import unexpected
from lifeloom.core.errors import InvalidError, LifeloomError
from lifeloom.features.mail.parsing import parse, too_deep
from lifeloom.features.mail.storing import Arrival, Attach, store
from lifeloom.services.events.models import Upload
from lifeloom.services.intake.reader import AnyReader, FileInfo, Reader, Store, StreamReader
from lifeloom.services.intake.uploads import attach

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


def _mails_in(file: IO[bytes]) -> Iterator[bytes]:
    mail = bytearray()
    for line in iter(lambda: file.readline(BATCH_BYTES), b""):
        if _SEPARATOR.match(line.removeprefix(codecs.BOM_UTF8)):
            if mail.strip():
                yield _QUOTED_FROM.sub(rb"\1", bytes(mail))
            mail.clear()
        elif len(mail) < MAX_MAIL_BYTES:
            mail += line
    if mail.strip():
        yield _QUOTED_FROM.sub(rb"\1", bytes(mail))


def _read_mailbox(app: App, upload: Upload, file: IO[bytes]) -> Store:
    batch, size, unread = list[Arrival](), 0, list[tuple[int, str]]()

    def commit() -> None:
        with app.transaction(upload.user_id) as tx:
            tx.need(Upload, upload.id, lock=True)
            store(tx, batch, _within(upload), upload_id=upload.id)
        batch.clear()

    for number, raw in enumerate(_mails_in(file), 1):
        try:
            if not (mail := parse(raw)).is_binned:
                batch.append(Arrival.of(mail, upload.occurred_at))
        except Exception as error:  # noqa: BLE001 - one mail must not stop the rest
            reason = error if isinstance(error, LifeloomError) else unexpected("a mail", error)
            unread.append((number, str(reason)))  # the error itself would keep the mail in memory
        if len(batch) >= BATCH_MAILS or (size := size + len(raw)) >= BATCH_BYTES:
            commit()
            size = 0
    commit()
    if unread:
        raise InvalidError(
            "$n mail(s) could not be read, and the rest are in. Number $first: $reason",
            n=len(unread),
            first=unread[0][0],
            reason=unread[0][1],
        )
    return lambda tx: None


READERS: list[AnyReader] = [
    StreamReader(_is_mailbox, lambda filename, file: FileInfo("application/mbox"), _read_mailbox),
    Reader(_is_mail, _inspect_mail, _read_mail),
]
