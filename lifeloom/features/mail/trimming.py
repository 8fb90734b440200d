"""A mail file or a mailbox without the mails and the attachments that the user deleted."""

import codecs
from collections.abc import Iterator
from email import message_from_bytes, policy
from typing import IO

from sqlmodel import col, select

from lifeloom.core.app import App, Tx
from lifeloom.core.errors import LifeloomError
from lifeloom.features.mail import mailboxes
from lifeloom.features.mail.arrivals import Arrival
from lifeloom.features.mail.models import SeenMail
from lifeloom.features.mail.parsing import Mail, parse
from lifeloom.services.events.models import Upload
from lifeloom.services.events.stream import was_deleted
from lifeloom.services.intake.uploads import digest_of

_AS_WRITTEN = policy.compat32.clone(max_line_length=None, mangle_from_=False)


def trim_mail(app: App, upload: Upload, file: IO[bytes]) -> Iterator[bytes]:
    with app.transaction(upload.user_id) as tx:
        raw = file.read()
        return iter([_without_attachments(tx, raw, parse(raw))])


def trim_mailbox(app: App, upload: Upload, file: IO[bytes]) -> Iterator[bytes]:
    """Every other mail stays byte for byte, also one that could not be read."""
    with app.transaction(upload.user_id) as tx:
        deleted = set(tx.exec(select(SeenMail.digest).where(col(SeenMail.event_id).is_(None))))
    start = 0
    for raw, end in mailboxes.mails_in(file):
        kept = raw
        try:
            mail = parse(raw)
        except LifeloomError:
            pass
        else:
            with app.transaction(upload.user_id) as tx:
                is_deleted = tx.digest("mail", Arrival.of(mail, upload.occurred_at).key) in deleted
                kept = b"" if is_deleted else _without_attachments(tx, raw, mail)
        place = file.tell()
        file.seek(start)
        if kept is raw:
            yield from mailboxes.pieces(file, end - start)
        elif kept:
            yield file.readline() + mailboxes.quoted(kept)
        start = end
        file.seek(place)


def _without_attachments(tx: Tx, raw: bytes, mail: Mail) -> bytes:
    """A deleted attachment keeps its name, and so the mail is still known as the same."""
    files = {mail.invitation or b"", *(each.data for each in mail.attachments)} - {b""}
    if not (gone := {data for data in files if was_deleted(tx, digest_of(tx, data))}):
        return raw
    message = message_from_bytes(raw.removeprefix(codecs.BOM_UTF8).lstrip(), policy=_AS_WRITTEN)
    for part in message.walk():
        is_invitation = part.get_content_type() == "text/calendar" and mail.invitation in gone
        if not part.is_multipart() and (is_invitation or part.get_payload(decode=True) in gone):
            part.set_payload("")
    return message.as_bytes(policy=_AS_WRITTEN.clone(linesep="\r\n" if b"\r\n" in raw else "\n"))
