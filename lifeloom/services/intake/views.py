"""Uploads as the user sees them: with their state and what was read from them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from sqlmodel import col, select

from lifeloom.core import failures, outbox
from lifeloom.core.app import Tx
from lifeloom.core.failures import Failure
from lifeloom.core.jobs import jobs
from lifeloom.core.language import Language, explain_stored
from lifeloom.core.outbox import Task
from lifeloom.core.paging import Page, Paging, page_of
from lifeloom.services.events.models import Event, Upload
from lifeloom.services.intake.reader import READ_KINDS
from lifeloom.services.pictures.findings import ANALYSE_KIND
from lifeloom.services.pictures.models import Screenshot

_EVENTS = """
    SELECT wanted, found.id FROM unnest(%s::uuid[]) wanted, LATERAL (
        SELECT id FROM events WHERE upload_id = wanted UNION ALL
        SELECT event_id FROM upload_links WHERE upload_id = wanted AND role = 'repeat' LIMIT %s
    ) found
"""


@dataclass(frozen=True)
class UploadView:
    id: UUID
    filename: str
    media_type: str
    size: int
    occurred_at: datetime
    status: Literal["pending", "done", "failed"]
    error: str | None
    event_ids: list[UUID]
    title: str
    pages: int  # 0 until an image has been read, and for other files
    analysis: Mapping[str, Any] | None
    workflow_id: str  # its run in Temporal


def view_upload(tx: Tx, upload_id: UUID, language: Language = "en") -> UploadView:
    return views_of(tx, [tx.need(Upload, upload_id)], language)[0]


def watch_upload(
    tx: Tx, upload_id: UUID, language: Language = "en", most_events: int | None = None
) -> UploadView:
    """For someone who waits for it, and so makes it go first."""
    [view] = views_of(tx, [tx.need(Upload, upload_id)], language, most_events)
    if view.status == "pending":
        outbox.hurry(tx, upload_id)
    return view


def list_uploads(
    tx: Tx, paging: Paging, *, only_failed: bool = False, language: Language = "en"
) -> Page[UploadView]:
    query = select(Upload)
    if only_failed:
        query = query.where(col(Upload.id).in_(select(Failure.subject)))
    page = page_of(tx, query, paging, by="occurred_at")
    return Page(views_of(tx, page.items, language), page.next_cursor)


def retry_upload(tx: Tx, upload_id: UUID, password: str | None = None) -> None:
    """Repeat the step that failed, or else the analysis."""
    upload = tx.need(Upload, upload_id)
    upload.password = password or upload.password
    was_read = tx.get(Screenshot, upload_id) is not None
    if not failures.retry(tx, upload_id) and was_read:
        outbox.enqueue(tx, ANALYSE_KIND, [upload_id])


def views_of(
    tx: Tx, uploads: Sequence[Upload], language: Language = "en", most_events: int | None = None
) -> list[UploadView]:
    ids = [upload.id for upload in uploads]
    # Tasks are read first, so an upload that shows as done shows its results too.
    steps = [*READ_KINDS, ANALYSE_KIND]
    own_tasks = col(Task.subject).in_(ids), col(Task.kind).in_(steps)
    waiting = dict(tx.exec(select(Task.subject, Task.kind).where(*own_tasks)).all())
    errors = failures.errors_of(tx, *steps, among=ids)
    has_model = ANALYSE_KIND in waiting.values() and jobs()[ANALYSE_KIND].is_pending(tx)
    found = select(Screenshot.id, Screenshot.pages, Screenshot.analysis)
    images = {row[0]: row[1:] for row in tx.exec(found.where(col(Screenshot.id).in_(ids)))}
    events = defaultdict[UUID, list[UUID]](list)
    for upload_id, event_id in tx.sql(_EVENTS, ids, most_events):
        events[upload_id].append(event_id)
    lone = col(Event.id).in_([found[0] for found in events.values() if len(found) == 1])
    titles = dict(tx.exec(select(Event.id, Event.title).where(lone)).all())

    def view(upload: Upload) -> UploadView:
        error, event_ids = errors.get(upload.id), events[upload.id]
        is_waiting = upload.id in waiting and (waiting[upload.id] in READ_KINDS or has_model)
        pages, analysis = images.get(upload.id, (0, None))
        return UploadView(
            upload.id,
            upload.filename,
            upload.media_type,
            upload.size,
            upload.occurred_at,
            "failed" if error else "pending" if is_waiting else "done",
            explain_stored(language, error),
            sorted(event_ids),
            titles.get(event_ids[0], upload.filename) if event_ids else upload.filename,
            pages,
            analysis,
            f"{'import' if upload.is_import else 'upload'}-{upload.id}",
        )

    return [view(upload) for upload in uploads]
