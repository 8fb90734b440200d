"""Stores mail as events, once however it arrives, and hands on its attachments."""

import contextlib
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import UUID

from sqlmodel import col, select

from lifeloom.core import clock
from lifeloom.core.accounts.users import first_plausible
from lifeloom.core.app import Tx
from lifeloom.core.errors import LifeloomError
from lifeloom.core.upserts import upsert
from lifeloom.features.mail.html import CUT_NOTE
from lifeloom.features.mail.models import SeenMail
from lifeloom.features.mail.parsing import Attachment, Mail, is_mail, starts_mailbox
from lifeloom.services.events import stream
from lifeloom.services.events.masking import mask_cards, mask_one_time_codes
from lifeloom.services.events.models import Upload
from lifeloom.services.intake.uploads import attach
from lifeloom.services.search.index import record
from lifeloom.services.sources import items

KIND = SOURCE = "mail"
RECENT = timedelta(days=14)  # in a mailbox, older mail costs no model call
MAX_CHARACTERS = 1_000_000
MAX_ATTACHMENTS = 100
FILES_A_COMMIT = 10
LOGO_BYTES = 50_000  # a smaller picture inside the text is decoration


@dataclass(frozen=True)
class Arrival:
    """A mail that is ready to store. Making one is the slow part, and needs no transaction."""

    mail: Mail
    received_at: datetime  # dates it if its own header does not
    key: str
    title: str
    text: str

    @classmethod
    def of(cls, mail: Mail, received_at: datetime, *, is_whole: bool = True) -> "Arrival":
        lines = {
            "To": ", ".join(map(str, mail.recipients[:50])),
            "Attachments": ", ".join(each.name for each in mail.attachments[:MAX_ATTACHMENTS]),
        }
        footer = "\n".join(f"{name}: {value}" for name, value in lines.items() if value)
        whole = mask_cards(
            mask_one_time_codes(f"{mail.subject[:1000]}\n{mail.body[:MAX_CHARACTERS]}")
        )
        title, _, body = whole.partition("\n")
        if not is_whole or len(mail.body) > MAX_CHARACTERS or mail.attachments[MAX_ATTACHMENTS:]:
            body = f"{body}\n{CUT_NOTE}"
        # Senders reuse a Message-ID, and servers add headers and change line ends.
        parts = (mail.message_id, mail.sender.address, mail.sent_at, mail.subject, footer)
        key = hashlib.sha256(ascii((*parts, "".join(mail.body.split()))).encode()).hexdigest()[:32]
        return cls(mail, received_at, key, title, f"{body}\n\n{footer}".strip())


def in_commits(arrivals: Sequence[Arrival]) -> list[list[Arrival]]:
    """At least one. Attachments are slow to store, and the user's other writes wait meanwhile."""
    commits, files = [list[Arrival]()], 0
    for arrival in arrivals:
        if files >= FILES_A_COMMIT:
            commits.append([])
            files = 0
        commits[-1].append(arrival)
        files += len(arrival.mail.attachments)
    return commits


def store(
    tx: Tx,
    arrivals: Sequence[Arrival],
    *,
    source_id: UUID | None = None,
    upload: Upload | None = None,
    is_mailbox: bool = True,
) -> int:
    """Returns how many were new. Only an upload brings back a mail that the user deleted."""
    tx.lock_events()
    upload_id = upload.id if upload else None
    new = {tx.digest("mail", each.key): each for each in arrivals}
    query = select(SeenMail.digest, SeenMail.event_id).where(col(SeenMail.digest).in_(new))
    held = {}
    for digest, event_id in tx.exec(query).all():
        if event_id or not upload_id:
            del new[digest]
        if event_id:
            held[digest] = event_id
    if upload_id:
        stream.link_uploads(tx, "repeat", [(upload_id, each) for each in held.values()])
    drafts = [_draft(tx, each, upload_id, is_mailbox) for each in new.values()]
    event_ids = record(tx, drafts).ids if drafts else []
    added = dict(zip(new, event_ids, strict=True))
    rows = ({"digest": digest, "event_id": event_id} for digest, event_id in added.items())
    upsert(tx, SeenMail, rows, ["user_id", "digest"], ["event_id"])
    if source_id:
        listed = [items.Item(key.hex(), "", each) for key, each in (held | added).items()]
        items.remember(tx, source_id, listed)
    for arrival, draft, event_id in zip(new.values(), drafts, event_ids, strict=True):
        is_attached = bool(upload and upload.is_attachment)  # then anyone may have written its From
        sender = "" if is_attached or arrival.mail.is_forged else arrival.mail.sender.address
        for file in _worth_reading(arrival.mail, is_attached):
            with contextlib.suppress(LifeloomError):  # not a kind that is read; its name is kept
                attached = attach(tx, file.name, file.data, draft.occurred_at, draft.quiet, sender)
                stream.link_uploads(tx, "attachment", [(attached, event_id)])
    return len(new)


def _draft(tx: Tx, arrival: Arrival, upload_id: UUID | None, is_mailbox: bool) -> stream.Draft:
    mail, now = arrival.mail, clock.now()
    moment = first_plausible(tx, mail.sent_at, arrival.received_at) or now
    return stream.Draft(
        source=SOURCE,
        external_id=arrival.key,
        kind=KIND,
        title=arrival.title,
        text=arrival.text,
        author=str(mail.sender) or None,
        thread=mail.thread or None,
        occurred_at=moment,
        upload_id=upload_id,
        quiet=mail.is_bulk or (is_mailbox and moment < now - RECENT),
    )


def _worth_reading(mail: Mail, is_attached: bool) -> list[Attachment]:
    """Mail that is attached to attached mail is not read: each level would store the rest again."""

    def is_decoration(file: Attachment) -> bool:
        is_picture = file.is_inline and file.media_type.startswith("image/")
        return is_picture and (mail.is_bulk or len(file.data) < LOGO_BYTES)

    files = [file for file in mail.attachments if file.data and not is_decoration(file)]
    if mail.invitation and not any(file.data == mail.invitation for file in files):
        files.insert(0, Attachment("invite.ics", "text/calendar", mail.invitation))
    return [
        file
        for file in files[:MAX_ATTACHMENTS]
        if not (is_attached and (is_mail(file.name, file.data) or starts_mailbox(file.data)))
    ]
