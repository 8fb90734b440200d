"""A mail that the user sends: its preview, its sending, and its place in the thread."""

import mimetypes
import re
from collections.abc import Callable, Iterable
from email.message import EmailMessage
from typing import Annotated, NamedTuple
from uuid import UUID

from pydantic import BeforeValidator, Field

from lifeloom.core import clock
from lifeloom.core.accounts import preferences
from lifeloom.core.accounts.users import localise, reach_of, zone_of
from lifeloom.core.app import Tx
from lifeloom.core.errors import InvalidError
from lifeloom.features.mail import store
from lifeloom.features.mail.arrivals import Arrival
from lifeloom.features.mail.envelopes import Route, headers_of
from lifeloom.features.mail.parsing import SENT_ID, SENT_MARK, parse
from lifeloom.services.events import stream
from lifeloom.services.events.models import Event, Upload
from lifeloom.services.gateway.tool import Arguments
from lifeloom.services.intake.originals import open_original
from lifeloom.services.remote import smtp

MAX_MEGABYTES = 25
_MESSAGE_ID = re.compile(r"[!-;=?-~]{1,900}")
_UNFIT_FOR_A_NAME = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029/\\]+")


def _listed(given: object) -> object:
    return [given] if given and isinstance(given, str) else given or []


class Outgoing(Arguments):
    to: smtp.Addresses = Field(min_length=1, max_length=50)
    subject: str = Field(max_length=500, pattern=r"^[^\x00-\x1f\x85\u2028\u2029]*$")
    body: str = Field(max_length=100_000, description="plain text")
    cc: smtp.Addresses = Field(default=[], max_length=50)
    reply_to: Annotated[UUID | None, BeforeValidator(lambda given: given or None)] = Field(
        default=None, description="the mail that it answers"
    )
    attachments: Annotated[list[UUID], BeforeValidator(_listed)] = Field(
        default=[], max_length=20, description="stored files"
    )


class File(NamedTuple):
    event_id: UUID
    name: str
    size: int
    read: Callable[[], bytes]

    def __str__(self) -> str:
        kilobytes = -(-self.size // 1000)
        size = f"{kilobytes} KB" if kilobytes < 1000 else f"{kilobytes / 1000:.1f} MB"
        return f"{self.name} ({size})"


def stored(tx: Tx, event_ids: Iterable[UUID | None]) -> list[Event]:
    """Those that still exist, each once."""
    return [event for key in dict.fromkeys(event_ids) if key and (event := tx.get(Event, key))]


def file_of(tx: Tx, event: Event) -> File:
    """Its file; or only its text, if the file holds other items too, as a mailbox does."""
    upload = tx.get(Upload, event.upload_id) if event.upload_id else None
    is_alone = upload and stream.event_ids_of(tx, [upload.id])[upload.id] == [event.id]
    if upload and is_alone and upload.size and upload.media_type != "application/mbox":
        name = _UNFIT_FOR_A_NAME.sub(" ", upload.filename)
        return File(event.id, name, upload.size, lambda: open_original(tx.app, upload).read())
    name = _UNFIT_FOR_A_NAME.sub(" ", event.title[:80]).strip() or event.kind
    return File(event.id, f"{name}.txt", len(event.text.encode()), event.text.encode)


def described(tx: Tx, answered: Event) -> str:
    moment = answered.occurred_at.astimezone(zone_of(tx))
    return " ".join(f"{answered.title} ({answered.author or '?'}, {moment:%F %R})".split())


def preview(tx: Tx, mail: Outgoing) -> str:
    """All that is sent. Nothing is added to it, not even a quotation."""
    answered, files = _answered(tx, mail), ", ".join(map(str, _files(tx, mail)))
    lines = [
        localise(tx, "Send an email"),
        localise(tx, "From: $sender", sender=preferences.load(tx, smtp.Mailer).sender),
        localise(tx, "To: $to", to=", ".join(mail.to)),
        mail.cc and localise(tx, "Cc: $cc", cc=", ".join(mail.cc)),
        localise(tx, "Subject: $subject", subject=mail.subject),
        answered and localise(tx, "In reply to: $mail", mail=described(tx, answered)),
        files and localise(tx, "Attachments: $files", files=files),
    ]
    return "\n".join([*(line for line in lines if line), "", mail.body])


def send(tx: Tx, mail: Outgoing) -> list[str]:
    """Returns the recipients that the server refused, if it took any."""
    mailer = preferences.load(tx, smtp.Mailer)
    message, answered = _composed(tx, mailer, mail), _answered(tx, mail)
    everyone = list(dict.fromkeys([*mail.to, *mail.cc]))
    refused = smtp.deliver(mailer, message, everyone, reach_of(tx))
    sent = parse(message.as_bytes())
    sent.recipients = [each for each in sent.recipients if each.address not in refused]
    sent.cc = [each for each in sent.cc if each.address not in refused]
    sent.thread = (answered and answered.thread) or sent.thread
    store.store(tx, [Arrival.of(sent, clock.now())], Route(is_sent=True))
    return refused


def _composed(tx: Tx, mailer: smtp.Mailer, mail: Outgoing) -> EmailMessage:
    message = smtp.compose(mailer, mail.to, mail.subject, mail.body, SENT_MARK)
    message.set_raw(SENT_ID, str(message["Message-ID"]))
    if mail.cc:
        message["Cc"] = ", ".join(mail.cc)
    if answered := _answered(tx, mail):
        parent = headers_of(tx, answered)
        ids = filter(_MESSAGE_ID.fullmatch, [*parent.references, parent.message_id])
        if references := [f"<{each}>" for each in dict.fromkeys(ids)]:
            message.set_raw("In-Reply-To", references[-1])
            message.set_raw("References", "\n ".join(references))
    for file in _files(tx, mail):
        kind, packing = mimetypes.guess_type(file.name)
        if not kind or packing or kind.startswith("message/"):
            kind = "application/octet-stream"
        message.add_attachment(file.read(), *kind.split("/"), filename=file.name)
    return message


def _answered(tx: Tx, mail: Outgoing) -> Event | None:
    event = tx.get(Event, mail.reply_to) if mail.reply_to else None
    if mail.reply_to and not (event and event.kind == store.KIND):
        raise InvalidError("`reply_to` is not a stored mail. Find the mail, or leave it out.")
    return event


def _files(tx: Tx, mail: Outgoing) -> list[File]:
    if len(events := stored(tx, mail.attachments)) < len(set(mail.attachments)):
        raise InvalidError("An attachment is not a stored item. Find the file, or leave it out.")
    files = [file_of(tx, event) for event in events]
    if sum(file.size for file in files) > MAX_MEGABYTES * 1_000_000:
        raise InvalidError(
            "The attachments are over $n MB, which mail servers refuse. Send fewer at a time.",
            n=MAX_MEGABYTES,
        )
    return files
