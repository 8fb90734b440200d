"""Stores, lists and deletes events. Write through `lifeloom.search.index`, which also indexes."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

from sqlalchemy import insert
from sqlmodel import col, delete, select, update

from lifeloom.core import clock, tasks
from lifeloom.core.app import Tx
from lifeloom.core.columns import new_id
from lifeloom.core.paging import Page, Paging, page_of
from lifeloom.events.models import Event, Upload

MAX_TEXT_CHARACTERS = 10_000_000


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
    thread: str | None = None
    own_words: bool = False
    upload_id: UUID | None = None


@dataclass(frozen=True)
class Stored:
    ids: list[UUID]  # one for each draft, in order
    added: dict[UUID, Draft]
    changed: dict[UUID, Draft]


def source_label(tx: Tx, source: str) -> int:
    return tx.label("source", source)


def thread_label(tx: Tx, draft: Draft) -> int | None:
    return _label_of_thread(tx, draft.source, draft.thread) if draft.thread else None


def _label_of_thread(tx: Tx, source: str, thread: str) -> int:
    return tx.label("thread", f"{source}\0{thread}")


def store(tx: Tx, drafts: Sequence[Draft]) -> Stored:
    """Add new events and update changed ones. Of drafts with one identity, the last counts."""
    tx.serialise("events")
    identities = [_identity(tx, draft) for draft in drafts]
    query = select(Event.identity, Event.id, Event.fingerprint)
    known = {row[0]: row[1:] for row in tx.exec(query.where(col(Event.identity).in_(identities)))}
    ids, added, changed, new_rows = {}, {}, {}, []
    for identity, draft in dict(zip(identities, drafts, strict=True)).items():
        event_id, fingerprint = known.get(identity) or (new_id(), None)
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


def list_events(
    tx: Tx, paging: Paging, kind: str | None = None, source: str | None = None
) -> Page[Event]:
    query = select(Event)
    if kind:
        query = query.where(Event.kind == kind)
    if source:
        query = query.where(Event.source_label == source_label(tx, source))
    return page_of(tx, query, paging, by="occurred_at")


def delete_event(tx: Tx, event_id: UUID) -> None:
    """Delete an event. When it is all that an upload yielded, the file goes too."""
    event = tx.need(Event, event_id)
    if event.upload_id and event_ids_of(tx, [event.upload_id])[event.upload_id] == [event_id]:
        delete_upload(tx, event.upload_id)
    else:
        delete_events(tx, [event_id])


def delete_events(tx: Tx, event_ids: Sequence[UUID]) -> None:
    """Foreign keys and triggers remove whatever was derived from them."""
    tasks.cancel(tx, event_ids)
    tx.serialise("events")
    tx.exec(delete(Event).where(col(Event.id).in_(event_ids)))


def delete_thread(tx: Tx, source: str, thread: str) -> None:
    query = select(Event.id).where(
        Event.source_label == source_label(tx, source),
        Event.thread_label == _label_of_thread(tx, source, thread),
    )
    delete_events(tx, tx.exec(query).all())


def delete_upload(tx: Tx, upload_id: UUID) -> None:
    # Cancelling first waits for a job that is storing its result, so its events are seen below.
    tasks.cancel(tx, [upload_id])
    upload = tx.need(Upload, upload_id, lock=True)
    tasks.cancel(tx, [upload_id])  # and the task that such a job added
    delete_events(tx, event_ids_of(tx, [upload_id])[upload_id])
    tx.delete(upload)
    tx.after_commit.append(lambda: tx.app.files.delete(tx.user_id, upload_id))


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
    content = {**vars(draft), "occurred_at": draft.occurred_at.timestamp()}
    return {
        **vars(draft),
        "user_id": tx.user_id,
        "fingerprint": tx.digest("event content", repr(list(content.values()))),
        "source_label": source_label(tx, draft.source),
        "thread_label": thread_label(tx, draft),
    }
