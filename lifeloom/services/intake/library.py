"""The library: files and the events that came without one, newest first."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal
from uuid import UUID

from sqlmodel import col, select, update

from lifeloom.core import clock
from lifeloom.core.accounts.users import language_for
from lifeloom.core.app import Tx
from lifeloom.core.failures import Failure
from lifeloom.core.paging import Page, Paging, cursor_after, page_of
from lifeloom.services.events import stream
from lifeloom.services.events.models import Event, Upload
from lifeloom.services.intake.views import UploadView, retry_upload, views_of
from lifeloom.services.sources import holders

FILES, FAILED = "files", "failed"  # shown beside the kinds of event
EXCERPT_CHARACTERS = 220
Action = Literal["delete", "pin", "unpin", "retry"]
_ELSEWHERE = ("appointment", "health_day", "profile_note")  # listed only when asked for
# Steps through the index from one kind to the next, and so reads no events.
_KINDS = """
    WITH RECURSIVE kinds AS (
        SELECT min(kind) AS kind FROM events
        UNION ALL SELECT (SELECT min(kind) FROM events WHERE kind > kinds.kind) FROM kinds
        WHERE kind IS NOT NULL
    ) SELECT kind FROM kinds WHERE kind IS NOT NULL LIMIT 30
"""


@dataclass(frozen=True)
class Selection:
    show: str = ""  # a kind of event, `FILES` or `FAILED`
    before: datetime | None = None
    upload_id: UUID | None = None  # only the events of this file


@dataclass(frozen=True)
class Item:
    id: UUID
    is_upload: bool
    kind: str
    title: str
    excerpt: str
    occurred_at: datetime
    picture: UUID | None  # the upload with its thumbnail
    state: Literal["done", "reading", "analysing", "failed"] = "done"
    pinned: bool = False


def kinds_of(tx: Tx) -> list[str]:
    return list(tx.sql(_KINDS).scalars())


def browse(tx: Tx, selection: Selection, paging: Paging) -> Page[Item]:
    """Without `before`, it starts from now."""
    before = selection.before or clock.now() + timedelta(days=1)
    events = select(Event).where(Event.occurred_at < before)
    uploads = select(Upload).where(Upload.occurred_at < before)
    if selection.show == FAILED:
        uploads = uploads.where(col(Upload.id).in_(select(Failure.subject)))
    if selection.upload_id:
        events = events.where(Event.upload_id == selection.upload_id)
    elif selection.show:
        events = events.where(Event.kind == selection.show)
    else:
        events = events.where(col(Event.upload_id).is_(None), col(Event.kind).not_in(_ELSEWHERE))
    only_files = selection.show in (FILES, FAILED)
    has_files = only_files or not (selection.show or selection.upload_id)
    files = page_of(tx, uploads, paging, by="occurred_at") if has_files else Page[Upload]([])
    others = Page[Event]([]) if only_files else page_of(tx, events, paging, by="occurred_at")
    items = [*_of_uploads(tx, files.items), *map(_of_event, others.items)]
    items.sort(key=lambda item: (item.occurred_at, item.id), reverse=True)
    shown = items[: paging.limit]
    has_more = len(items) > len(shown) or files.next_cursor or others.next_cursor
    return Page(shown, cursor_after(shown[-1].occurred_at, shown[-1].id) if has_more else None)


def _of_event(event: Event) -> Item:
    excerpt = " ".join((event.summary or event.text)[: 2 * EXCERPT_CHARACTERS].split())
    return Item(
        event.id,
        False,
        event.kind,
        event.title or event.author or "",
        excerpt[:EXCERPT_CHARACTERS],
        event.occurred_at,
        event.upload_id if event.kind == "screenshot" else None,
        pinned=event.pinned,
    )


def _of_uploads(tx: Tx, uploads: Sequence[Upload]) -> list[Item]:
    views = views_of(tx, uploads, language_for(tx), most_events=2)
    lone = [view.event_ids[0] for view in views if len(view.event_ids) == 1]
    events = {e.id: _of_event(e) for e in tx.exec(select(Event).where(col(Event.id).in_(lone)))}

    def item(view: UploadView) -> Item:
        event = events.get(view.event_ids[0]) if view.event_ids else None
        is_read = view.status != "pending"
        return Item(
            view.id,
            True,
            event.kind if event else "file",
            view.title,
            event.excerpt if event else view.error or view.filename,
            view.occurred_at,
            view.id if view.pages else None,
            ("failed" if view.error else "done")
            if is_read
            else "analysing"
            if view.pages
            else "reading",
            bool(event and event.pinned),
        )

    return [item(view) for view in views]


def act_on(tx: Tx, action: Action, ids: Sequence[UUID]) -> None:
    """Each id is an upload's or an event's. One that is gone already is passed over."""
    if action in ("pin", "unpin"):
        chosen = col(Event.id).in_(ids) | col(Event.upload_id).in_(ids)
        tx.exec(update(Event).where(chosen).values(pinned=action == "pin"))
        return
    for each in ids:
        upload = tx.exec(select(Upload.id).where(Upload.id == each)).first()
        event = tx.exec(select(Event).where(Event.id == each)).first()
        if action == "retry" and (upload := upload or (event.upload_id if event else None)):
            retry_upload(tx, upload)
        elif action == "delete" and upload:
            holders.remove_upload(tx, upload)
        elif action == "delete" and event:
            stream.delete_event(tx, event.id)
