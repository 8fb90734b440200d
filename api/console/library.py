"""The library of uploads, and the page of one upload or event."""

from typing import Annotated, Any
from uuid import UUID

from fastapi import APIRouter, Query, Response

from api.access import Full
from api.console.rendering import render
from api.v1.common import Paged
from lifeloom.accounts.users import language_for
from lifeloom.captures import library
from lifeloom.captures.limits import BULK_IMPORT, MAX_UPLOAD_BYTES
from lifeloom.captures.models import Screenshot
from lifeloom.core.app import Tx
from lifeloom.core.paging import Paging
from lifeloom.events.models import Event
from lifeloom.insights.notes import notes_citing
from lifeloom.llm import usage
from lifeloom.memory.views import Filter, list_memories
from lifeloom.search.snippets import highlights
from lifeloom.status import status_of

router = APIRouter()
SHOWN_CHARACTERS = 100_000


@router.get("/")
def library_page(caller: Full, paging: Paged, failed: bool = False) -> Response:
    with caller.transaction() as tx:
        page = library.list_uploads(tx, paging, only_failed=failed)
        template = "tiles.html" if paging.cursor else "library.html"
        return render(
            tx, template, page=page, failed=failed, bulk=BULK_IMPORT, max_bytes=MAX_UPLOAD_BYTES
        )


@router.get("/fragments/tiles")
def changed_tiles(
    caller: Full,
    unread: Annotated[list[UUID] | None, Query()] = None,
    unfinished: Annotated[list[UUID] | None, Query()] = None,
) -> Response:
    """The tiles that have moved on since the page showed them."""
    with caller.transaction() as tx:
        views = library.view_uploads(tx, [*(unread or []), *(unfinished or [])])
        changed = [
            v for v in views if v.status != "pending" or (v.event_ids and v.id in (unread or []))
        ]
        return render(tx, "changed_tiles.html", uploads=changed)


@router.get("/fragments/status")
def status_banner(caller: Full) -> Response:
    with caller.transaction() as tx:
        return render(tx, "status.html", status=status_of(tx, language_for(tx)))


@router.get("/uploads/{upload_id}")
def upload_page(caller: Full, upload_id: UUID) -> Response:
    with caller.transaction() as tx:
        event_ids = library.view_upload(tx, upload_id).event_ids
        return _detail(tx, tx.need(Event, event_ids[0]) if event_ids else None, upload_id, "")


@router.get("/events/{event_id}")
def event_page(
    caller: Full, event_id: UUID, q: Annotated[str, Query(max_length=1000)] = ""
) -> Response:
    with caller.transaction() as tx:
        event = tx.need(Event, event_id)
        return _detail(tx, event, event.upload_id, q)


def _detail(tx: Tx, event: Event | None, upload_id: UUID | None, query: str) -> Response:
    text = event.text[:SHOWN_CHARACTERS] if event else ""
    screenshot = tx.get(Screenshot, upload_id) if upload_id else None
    lines: list[dict[str, Any]] = screenshot.lines if screenshot and query else []
    return render(
        tx,
        "detail.html",
        event=event,
        upload=library.view_upload(tx, upload_id, language_for(tx)) if upload_id else None,
        text=text,
        spans=highlights(text, query),
        boxes=[line["box"] for line in lines if highlights(line["text"], query)],
        notes=notes_citing(tx, event.id) if event else [],
        learnt=list_memories(tx, Filter(event_id=event.id, history=True), Paging()).items
        if event
        else [],
        receipts=usage.receipts(tx, Paging(limit=10), event.id).items if event else [],
    )
