"""The feed, and the page of one note."""

from uuid import UUID

from fastapi import Response

from api.console.health_charts import cards
from api.console.rendering import render
from api.routing import FullTx, Router
from api.v1.common import Paged
from lifeloom.core.paging import Paging
from lifeloom.features.health import weekly_report
from lifeloom.services.feed import notes
from lifeloom.services.feed.models import Category
from lifeloom.services.todos import lists as todos

router = Router()


@router.get("/feed")
def feed_page(
    tx: FullTx, paging: Paged, category: Category | None = None, dismissed: bool = False
) -> Response:
    page = notes.list_notes(
        tx, paging, category, pinned=None if dismissed else False, dismissed=dismissed
    )
    is_top = not (paging.cursor or dismissed)
    pinned = notes.list_notes(tx, Paging(limit=200), category, pinned=True).items if is_top else []
    shown = [*pinned, *page.items]
    return render(
        tx,
        "feed.html",
        notes=shown,
        page=page,
        todos=todos.by_ids(tx, (note.todo_id for note in shown)),
        category=category,
        dismissed=dismissed,
        unread=notes.count_unread(tx),
    )


@router.get("/feed/{note_id}")
def note_page(tx: FullTx, note_id: UUID) -> Response:
    note = notes.view_note(tx, note_id)
    todo = todos.by_ids(tx, [note.todo_id]).get(note.todo_id) if note.todo_id else None
    monday = weekly_report.week_of(tx, note_id)
    charts = cards(tx, monday, monday + weekly_report.TO_SUNDAY) if monday else []
    return render(tx, "note.html", note=note, todo=todo, charts=charts)
