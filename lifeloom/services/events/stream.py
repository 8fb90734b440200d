"""Stores, lists and deletes events. Write through `search.index`, which also indexes."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import batched
from typing import Any
from uuid import UUID

from sqlalchemy.dialects.postgresql import insert
from sqlmodel import col, delete, select, update

from lifeloom.core import clock, once, outbox
from lifeloom.core.accounts.users import wall_time
from lifeloom.core.app import Tx
from lifeloom.core.columns import new_id
from lifeloom.core.offers import offered
from lifeloom.core.rows import has_any
from lifeloom.services.events.models import Event, Upload, UploadLink
from lifeloom.services.hooks import BeforeDeletion

MAX_TEXT_CHARACTERS = 10_000_000
TRIM_KIND = "trim"  # the task that writes a stored file again, without what was deleted
_TRIMMED_A_SECOND = 10 * 1024 * 1024  # a large file waits longer, so that deletions gather


@dataclass(frozen=True, kw_only=True)
class Draft:
    """An event to store. The same source and external id always mean the same event."""

    source: str
    external_id: str
    kind: str
    text: str
    occurred_at: datetime
    title: str = ""
    summary: str = ""
    author: str | None = None
    recipients: list[str] | None = None
    thread: str | None = None
    own_words: bool = False
    upload_id: UUID | None = None
    quiet: bool = False  # see `Event`
    id: UUID | None = None  # for a deleted event that comes back
    is_local: bool = False  # dated by a day or a local time, which it keeps in another zone
    is_advert: bool = False


@dataclass(frozen=True)
class Stored:
    ids: list[UUID]  # one for each draft, in order
    added: dict[UUID, Draft]
    changed: dict[UUID, Draft]


def source_label(tx: Tx, source: str) -> int:
    return tx.label("source", source)


def thread_label(tx: Tx, draft: Draft) -> int | None:
    return label_of_thread(tx, draft.source, draft.thread) if draft.thread else None


def label_of_thread(tx: Tx, source: str, thread: str) -> int:
    return tx.label("thread", f"{source}\0{thread}")


def store(tx: Tx, drafts: Sequence[Draft]) -> Stored:
    """Add new events and update changed ones. Of drafts with one identity, the last counts."""
    tx.lock_events()
    identities = [_identity(tx, draft) for draft in drafts]
    query = select(Event.identity, Event.id, Event.fingerprint)
    known = {row[0]: row[1:] for row in tx.exec(query.where(col(Event.identity).in_(identities)))}
    ids, added, changed, new_rows = {}, {}, {}, []
    for identity, draft in dict(zip(identities, drafts, strict=True)).items():
        event_id, fingerprint = known.get(identity) or (draft.id or new_id(), None)
        ids[identity] = event_id
        values = _columns(tx, draft)
        if fingerprint is None:
            added[event_id] = draft
            new_rows.append(
                {"id": event_id, "identity": identity, "created_at": clock.now(), **values}
            )
        elif fingerprint != values["fingerprint"]:
            changed[event_id] = draft
            tx.exec(update(Event).where(col(Event.id) == event_id).values(values))
    if new_rows:
        tx.connection().execute(insert(Event), new_rows)
    return Stored([ids[identity] for identity in identities], added, changed)


def id_of(tx: Tx, draft: Draft) -> UUID | None:
    """Of the stored event that the draft would replace."""
    return tx.exec(select(Event.id).where(Event.identity == _identity(tx, draft))).first()


def get_event(tx: Tx, event_id: UUID) -> Event:
    return tx.need(Event, event_id)


def get_upload(tx: Tx, upload_id: UUID) -> Upload:
    return tx.need(Upload, upload_id)


def set_pinned(tx: Tx, event_id: UUID, pinned: bool) -> Event:
    return get_event(tx, event_id).sqlmodel_update({"pinned": pinned})


def has_data(tx: Tx) -> bool:
    return has_any(tx, Event) or has_any(tx, Upload)


def delete_event(tx: Tx, event_id: UUID) -> None:
    discard(tx, [tx.need(Event, event_id).id])


def discard(tx: Tx, event_ids: Sequence[UUID]) -> None:
    """Delete events from the files that hold them, too. A file that holds nothing else goes."""
    shared = []
    for upload in _files_holding(tx, event_ids):
        own = Event.upload_id == upload.id, col(Event.id).not_in(event_ids)
        linked = select(UploadLink.id).where(
            UploadLink.upload_id == upload.id,
            UploadLink.role != "attachment",
            col(UploadLink.event_id).not_in(event_ids),
        )
        others = select(Event.id).where(*own), linked
        is_unfinished = upload.place is not None
        if is_unfinished or any(tx.exec(each.limit(1)).first() for each in others):
            shared.append(upload)
        elif tx.get(Upload, upload.id):  # unless it was attached to one before it
            delete_upload(tx, upload.id)
    delete_events(tx, event_ids)
    _queue_trimming(tx, shared)


def delete_events(tx: Tx, event_ids: Sequence[UUID]) -> None:
    """Foreign keys and triggers remove whatever was derived from them."""
    if not event_ids:
        return
    outbox.cancel(tx, event_ids)
    tx.lock_events()
    attached = attachments_of(tx, event_ids)
    for hook in offered(BeforeDeletion):
        hook.run(tx, event_ids)
    tx.exec(delete(Event).where(col(Event.id).in_(event_ids)))
    for upload in attached:
        others = select(UploadLink.id).where(UploadLink.upload_id == upload.id)
        if upload.is_attachment and not tx.exec(others).first():
            delete_upload(tx, upload.id)


def link_uploads(tx: Tx, role: str, pairs: Iterable[tuple[UUID, UUID]]) -> None:
    """Each pair is an upload and an event."""
    rows = [
        UploadLink(user_id=tx.user_id, upload_id=upload, event_id=event, role=role).model_dump()
        for upload, event in pairs
    ]
    if rows:
        tx.connection().execute(insert(UploadLink).on_conflict_do_nothing(), rows)


def attachments_of(tx: Tx, event_ids: Sequence[UUID]) -> Sequence[Upload]:
    linked = select(UploadLink.upload_id).where(
        col(UploadLink.event_id).in_(event_ids), UploadLink.role == "attachment"
    )
    return tx.exec(select(Upload).where(col(Upload.id).in_(linked)).order_by(col(Upload.id))).all()


def carriers_of(tx: Tx, upload_id: UUID, limit: int) -> Sequence[Event]:
    """The events to which the file is attached."""
    linked = select(UploadLink.event_id).where(
        UploadLink.upload_id == upload_id, UploadLink.role == "attachment"
    )
    return tx.exec(select(Event).where(col(Event.id).in_(linked)).limit(limit)).all()


def delete_thread(tx: Tx, source: str, thread: str) -> None:
    query = select(Event.id).where(
        Event.source_label == source_label(tx, source),
        Event.thread_label == label_of_thread(tx, source, thread),
    )
    delete_events(tx, tx.exec(query).all())


def delete_upload(tx: Tx, upload_id: UUID) -> None:
    # Cancelling first waits for a job that is storing its result, so its events are seen below.
    outbox.cancel(tx, [upload_id])
    upload = tx.need(Upload, upload_id, lock=True)
    outbox.cancel(tx, [upload_id])  # and the task that such a job added
    attached = UploadLink.upload_id == upload_id, UploadLink.role == "attachment"
    if carriers := tx.exec(select(UploadLink.event_id).where(*attached)).all():
        once.first_time(tx, f"deleted file {upload.digest.hex()}")
        _queue_trimming(tx, _files_holding(tx, carriers))
    for event_ids in batched(event_ids_of(tx, [upload_id])[upload_id], 5000):
        delete_events(tx, event_ids)
    tx.delete(upload)
    tx.after_commit.append(lambda: tx.app.files.delete(tx.user_id, upload_id))


def was_deleted(tx: Tx, digest: bytes) -> bool:
    """Whether the user deleted this attachment, and has not uploaded it again."""
    is_stored = tx.exec(select(Upload.id).where(Upload.digest == digest)).first()
    return not is_stored and once.has_happened(tx, f"deleted file {digest.hex()}")


def _files_holding(tx: Tx, event_ids: Sequence[UUID]) -> Sequence[Upload]:
    own = select(Event.upload_id).where(col(Event.id).in_(event_ids))
    linked = select(UploadLink.upload_id).where(
        col(UploadLink.event_id).in_(event_ids), UploadLink.role != "attachment"
    )
    return tx.exec(select(Upload).where(col(Upload.id).in_(own.union(linked)))).all()


def _queue_trimming(tx: Tx, uploads: Iterable[Upload]) -> None:
    for upload in uploads:
        tx.exec(update(Upload).where(col(Upload.id) == upload.id).values(holds_deleted=True))
        pause = timedelta(seconds=upload.size // _TRIMMED_A_SECOND)
        outbox.enqueue(tx, TRIM_KIND, [upload.id], clock.now() + pause)


def event_ids_of(tx: Tx, upload_ids: Sequence[UUID]) -> dict[UUID, list[UUID]]:
    found: dict[Any, list[UUID]] = {upload_id: [] for upload_id in upload_ids}
    query = select(Event.upload_id, Event.id).where(col(Event.upload_id).in_(upload_ids))
    for upload_id, event_id in tx.exec(query.order_by(col(Event.id))):
        found[upload_id].append(event_id)
    return found


def _identity(tx: Tx, draft: Draft) -> bytes:
    """Posted text cannot replace an upload's event or the user's own words, whatever its source."""
    parts = (draft.source, draft.external_id, draft.own_words, draft.upload_id is not None)
    return tx.digest("event", json.dumps(parts))


def _columns(tx: Tx, draft: Draft) -> dict[str, Any]:
    given = {name: value for name, value in vars(draft).items() if name != "id"}
    local = wall_time(tx, draft.occurred_at) if given.pop("is_local") else None
    content = {**given, "occurred_at": local or draft.occurred_at.timestamp()}
    del content["quiet"], content["recipients"], content["is_advert"]
    return {
        **given,
        "occurred_local": local,
        "user_id": tx.user_id,
        "fingerprint": tx.digest("event content", repr(list(content.values()))),
        "source_label": source_label(tx, draft.source),
        "thread_label": thread_label(tx, draft),
    }
