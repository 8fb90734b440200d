"""Gives mail that an earlier release stored its recipients, links, parties and verdict."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import batched
from typing import IO
from uuid import UUID

from sqlmodel import col, select
from sqlmodel.sql.expression import SelectOfScalar

from lifeloom.core import outbox
from lifeloom.core.app import App, Tx
from lifeloom.core.errors import LifeloomError
from lifeloom.core.jobs import Job
from lifeloom.core.outbox import Task
from lifeloom.features.mail import envelopes, store
from lifeloom.features.mail.arrivals import Arrival
from lifeloom.features.mail.envelopes import Route
from lifeloom.features.mail.headers import recalled
from lifeloom.features.mail.mailboxes import mails_in
from lifeloom.features.mail.models import Envelope, SeenMail
from lifeloom.features.mail.parsing import parse
from lifeloom.services.events.models import Event, Upload
from lifeloom.services.intake.originals import open_original
from lifeloom.services.people import correspondents
from lifeloom.services.people.correspondents import Seen
from lifeloom.services.people.models import Party
from lifeloom.services.sources.models import Source

BATCH = 100
MAILBOX, MAIL = "application/mbox", "message/rfc822"


def _upgrade(app: App, tasks: list[Task]) -> None:
    """From the files where they were kept, and else from the events. It adds no mail."""
    user_id = tasks[0].user_id
    with app.transaction(user_id) as tx:
        files = select(Upload).where(col(Upload.media_type).in_([MAILBOX, MAIL]))
        uploads = tx.exec(files.order_by(col(Upload.occurred_at))).all()
    for upload in uploads:
        with suppress(LifeloomError):  # it was deleted meanwhile
            for arrivals in batched(_arrivals(upload, open_original(app, upload)), BATCH):
                with app.transaction(user_id) as tx:
                    store.complete(tx, arrivals, store.route_of(upload))
    with app.transaction(user_id) as tx:
        waiting = tx.exec(_unfiled().order_by(col(Event.occurred_at))).all()
    for event_ids in batched(waiting, BATCH):
        with app.transaction(user_id) as tx:
            tx.lock_events()
            _recall(tx, event_ids)
    with app.transaction(user_id) as tx:
        outbox.finish(tx, tasks)


def _arrivals(upload: Upload, file: IO[bytes]) -> Iterator[Arrival]:
    raws = (raw for raw, _ in mails_in(file)) if upload.media_type == MAILBOX else [file.read()]
    for raw in raws:
        with suppress(Exception):  # its import reported it
            mail = parse(raw)
            mail.attachments = [each._replace(data=b"") for each in mail.attachments]
            yield Arrival.of(mail, upload.occurred_at)


def _unfiled() -> SelectOfScalar[UUID]:
    is_filed = select(Envelope.id).where(Envelope.id == Event.id).exists()
    return select(Event.id).where(SeenMail.event_id == Event.id, ~is_filed)


def _recall(tx: Tx, event_ids: Sequence[UUID]) -> None:
    still = _unfiled().where(col(Event.id).in_(event_ids))
    events = tx.exec(select(Event).where(col(Event.id).in_(tx.exec(still).all())))
    arrivals = {event.id: Arrival.of(recalled(event), event.occurred_at) for event in events}
    envelopes.complete(tx, arrivals, Route(), is_partial=True)
    accounts = select(Source).where(col(Source.kind).in_(["imap", "outlook"]))
    own = [Party("", source.config["address"]) for source in tx.exec(accounts)]
    correspondents.note(tx, [Seen(key, party, "own") for key in arrivals for party in own])


UPGRADE = Job("upgrade_mail", _upgrade)  # queued by a migration
