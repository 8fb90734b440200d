"""Stores mail as events, once however it arrives, and hands on its attachments."""

import contextlib
import re
from collections.abc import Mapping, Sequence
from uuid import UUID

from sqlmodel import col, select

from lifeloom.core import clock
from lifeloom.core.accounts.users import first_plausible
from lifeloom.core.app import Tx
from lifeloom.core.errors import LifeloomError
from lifeloom.core.upserts import upsert
from lifeloom.features.mail import envelopes
from lifeloom.features.mail.arrivals import MAX_ATTACHMENTS, Arrival
from lifeloom.features.mail.envelopes import Route
from lifeloom.features.mail.headers import RECENT
from lifeloom.features.mail.models import SeenMail
from lifeloom.features.mail.parsing import Attachment, Mail, is_mail, starts_mailbox
from lifeloom.services.events import stream
from lifeloom.services.events.models import Upload
from lifeloom.services.intake.uploads import attach
from lifeloom.services.search.index import record
from lifeloom.services.sources import items

KIND = SOURCE = "mail"
LOGO_BYTES = 50_000  # a smaller picture inside the text is decoration
SENT_FOLDER = re.compile(r"sent(?: (?:items|mail|messages))?|已发送(?:邮件)?|寄件備份", re.I)


def route_of(upload: Upload) -> Route:
    is_sent = bool(SENT_FOLDER.fullmatch(upload.filename.removesuffix(".mbox")))
    return Route(is_sent=is_sent, is_attached=upload.is_attachment)


def store(
    tx: Tx,
    arrivals: Sequence[Arrival],
    route: Route,
    *,
    source_id: UUID | None = None,
    upload: Upload | None = None,
    is_mailbox: bool = True,
) -> int:
    """Returns how many were new. Only an upload brings back a mail that the user deleted."""
    upload_id = upload.id if upload else None
    seen = complete(tx, arrivals, route)
    held = {digest: event_id for digest, event_id in seen.items() if event_id}
    if upload_id:
        stream.link_uploads(tx, "repeat", [(upload_id, each) for each in held.values()])
    known = held if upload_id else seen
    new = {key: each for key, each in _by_digest(tx, arrivals).items() if key not in known}
    for group in envelopes.bulk_last(new):
        held |= _add(tx, group, route, upload_id, is_mailbox)
    if source_id:
        items.remember(tx, source_id, [items.Item(key.hex(), "", e) for key, e in held.items()])
    return len(new)


def complete(tx: Tx, arrivals: Sequence[Arrival], route: Route) -> dict[bytes, UUID | None]:
    """Adds to the mail that is stored already. Gives its events, and None for what was deleted."""
    tx.lock_events()
    given = _by_digest(tx, arrivals)
    query = select(SeenMail.digest, SeenMail.event_id).where(col(SeenMail.digest).in_(given))
    seen = dict(tx.exec(query).all())
    envelopes.complete(tx, {event: given[key] for key, event in seen.items() if event}, route)
    return seen


def _by_digest(tx: Tx, arrivals: Sequence[Arrival]) -> dict[bytes, Arrival]:
    return {tx.digest("mail", each.key): each for each in arrivals}


def _add(
    tx: Tx, new: Mapping[bytes, Arrival], route: Route, upload_id: UUID | None, is_mailbox: bool
) -> dict[bytes, UUID]:
    arrivals, now, drafts = list(new.values()), clock.now(), []
    verdicts, threads = envelopes.verdicts_on(tx, arrivals), envelopes.threads_of(tx, arrivals)
    for arrival, verdict, thread in zip(arrivals, verdicts, threads, strict=True):
        moment = first_plausible(tx, arrival.mail.sent_at, arrival.received_at) or now
        is_advert = verdict == "advert"
        drafts.append(
            stream.Draft(
                source=SOURCE,
                external_id=arrival.key,
                kind=KIND,
                title=arrival.title,
                text=arrival.text(is_advert),
                author=str(arrival.mail.sender) or None,
                recipients=arrival.recipients,
                thread=thread or None,
                occurred_at=moment,
                upload_id=upload_id,
                quiet=is_advert or ((is_mailbox or arrival.is_bulk) and moment < now - RECENT),
                is_advert=is_advert,
            )
        )
    added = dict(zip(new, record(tx, drafts).ids, strict=True))
    rows = ({"digest": digest, "event_id": event_id} for digest, event_id in added.items())
    upsert(tx, SeenMail, rows, ["user_id", "digest"], ["event_id"])
    envelopes.file(tx, dict(zip(added.values(), arrivals, strict=True)), verdicts, route)
    for arrival, draft, event_id in zip(arrivals, drafts, added.values(), strict=True):
        # Anyone may have written the From of an attached mail.
        sender = "" if route.is_attached or arrival.mail.is_forged else arrival.mail.sender.address
        for file in _worth_reading(arrival.mail, route.is_attached):
            with contextlib.suppress(LifeloomError):  # not a kind that is read; its name is kept
                attached = attach(tx, file.name, file.data, draft.occurred_at, draft.quiet, sender)
                stream.link_uploads(tx, "attachment", [(attached, event_id)])
    return added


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
