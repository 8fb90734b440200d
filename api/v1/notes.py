"""The feed, and starting a run by hand."""

from dataclasses import dataclass
from typing import Literal
from uuid import UUID

from api.routing import FullTx, ReaderTx, Router
from api.v1.common import Changes, Paged
from lifeloom.core import runs
from lifeloom.core.paging import Page
from lifeloom.services.feed import notes
from lifeloom.services.feed.models import Category
from lifeloom.services.feed.notes import NoteView

router = Router(tags=["feed"])


@dataclass(frozen=True, kw_only=True)
class Feed(Page[NoteView]):
    unread: int


class NoteChanges(Changes):
    read: bool = False
    pinned: bool = False
    dismissed: bool = False


@router.get("/notes")
def list_notes(
    tx: ReaderTx,
    paging: Paged,
    category: Category | None = None,
    pinned: bool | None = None,
    dismissed: bool = False,
) -> Feed:
    """The latest updated first. /live says `notes` when this changes."""
    page = notes.list_notes(tx, paging, category, pinned=pinned, dismissed=dismissed)
    return Feed(page.items, page.next_cursor, unread=notes.count_unread(tx))


@router.post("/notes/read", status_code=204)
def mark_all_read(tx: FullTx) -> None:
    notes.mark_all_read(tx)


@router.get("/notes/{note_id}")
def get_note(tx: ReaderTx, note_id: UUID) -> NoteView:
    return notes.view_note(tx, note_id)


@router.patch("/notes/{note_id}")
def change_note(tx: FullTx, note_id: UUID, changes: NoteChanges) -> NoteView:
    """A field that is left out keeps its value. A dismissed topic is not raised again."""
    notes.change_note(tx, note_id, changes.model_dump(exclude_unset=True))
    return notes.view_note(tx, note_id)


@router.post("/runs/{kind}", status_code=202)
def start_run(
    tx: FullTx, kind: Literal["reasoning", "digest", "maintenance", "sync", "weekly"]
) -> dict[str, str]:
    """It counts as `pending` until it ends."""
    return {"workflow_id": runs.start(tx, kind)}
