"""The page of one upload or event: the source, and all that was derived from it."""

from collections.abc import Iterator
from typing import Annotated, Any
from unicodedata import east_asian_width
from uuid import UUID

from fastapi import Query, Request, Response

from api.console.rendering import render
from api.console.temporal_links import temporal_links
from api.routing import FullTx, Router
from lifeloom.core.accounts.users import language_for
from lifeloom.core.app import Tx
from lifeloom.core.paging import Paging
from lifeloom.features.ledger import entries
from lifeloom.features.vault.links import links_of
from lifeloom.services.events import stream
from lifeloom.services.events.models import Event
from lifeloom.services.feed.notes import notes_citing
from lifeloom.services.intake import views
from lifeloom.services.intake.views import UploadView
from lifeloom.services.llm import usage
from lifeloom.services.memory.views import Filter, list_memories
from lifeloom.services.pictures.models import ocr_lines
from lifeloom.services.search.snippets import highlights
from lifeloom.services.todos import lists as todos

router = Router()
SHOWN_CHARACTERS = 100_000
SHOWN = 20


@router.get("/uploads/{upload_id}")
def upload_page(tx: FullTx, request: Request, upload_id: UUID) -> Response:
    upload = views.watch_upload(tx, upload_id, language_for(tx), most_events=2)
    event = stream.get_event(tx, upload.event_ids[0]) if len(upload.event_ids) == 1 else None
    return _detail(request, tx, event, upload, "")


@router.get("/events/{event_id}")
def event_page(
    tx: FullTx, request: Request, event_id: UUID, q: Annotated[str, Query(max_length=1000)] = ""
) -> Response:
    """The words of `q` are marked."""
    event = stream.get_event(tx, event_id)
    upload = None
    if event.upload_id:
        upload = views.watch_upload(tx, event.upload_id, language_for(tx), most_events=2)
    return _detail(request, tx, event, upload, q)


def _detail(
    request: Request, tx: Tx, event: Event | None, upload: UploadView | None, query: str
) -> Response:
    text = event.text[:SHOWN_CHARACTERS] if event else ""
    lines = ocr_lines(tx, upload.id) if upload and query else []
    return render(
        tx,
        "detail.html",
        event=event,
        upload=upload,
        temporal=temporal_links(request, tx),
        text=text,
        spans=highlights(text, query) if query else [],
        boxes=[box for line in lines for box in _marks(line, query)],
        came_with=stream.carriers_of(tx, upload.id, SHOWN) if upload else [],
        **(_derived(tx, event) if event else {}),
    )


def _derived(tx: Tx, event: Event) -> dict[str, Any]:
    return {
        "attachments": stream.attachments_of(tx, [event.id]),
        "learnt": list_memories(tx, Filter(event_id=event.id, history=True), Paging()).items,
        "todos": todos.found_in(tx, event.id, SHOWN),
        "entries": [(e.id, entries.described(tx, e)) for e in entries.entries_from(tx, event.id)],
        "linked": links_of(tx, event.id) if event.kind == "note" else None,
        "notes": notes_citing(tx, event.id),
        "receipts": usage.receipts(tx, Paging(limit=10), event.id).items,
    }


def _marks(line: dict[str, Any], query: str) -> Iterator[tuple[float, ...]]:
    """OCR gives a box for the line; a word's share of it is estimated from its characters."""
    left, top, right, bottom = line["box"]

    def width(text: str) -> int:
        return sum(2 if east_asian_width(character) in "WF" else 1 for character in text)

    unit = (right - left) / max(width(line["text"]), 1)
    for start, end in highlights(line["text"], query):
        first, last = (left + unit * width(line["text"][:index]) for index in (start, end))
        yield max(first - unit / 2, left), top, min(last + unit / 2, right), bottom
