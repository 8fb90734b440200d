"""The feed, and the settings of notifications and retention."""

from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Query, Response

from api.access import Full
from api.console.health_charts import cards
from api.console.rendering import render
from api.v1 import push
from api.v1.common import Paged
from lifeloom.core.accounts import preferences
from lifeloom.core.paging import Paging
from lifeloom.features.health import weekly
from lifeloom.services.feed import notes
from lifeloom.services.feed.models import Category
from lifeloom.services.maintenance import retention
from lifeloom.services.notify.rules import RULES
from lifeloom.services.todos import todos

router = APIRouter()


@router.get("/feed")
def feed_page(
    caller: Full, paging: Paged, category: Category | None = None, dismissed: bool = False
) -> Response:
    with caller.transaction() as tx:
        page = notes.list_notes(
            tx, paging, category, pinned=None if dismissed else False, dismissed=dismissed
        )
        is_top = not (paging.cursor or dismissed)
        pinned = (
            notes.list_notes(tx, Paging(limit=200), category, pinned=True).items if is_top else []
        )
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
def note_page(caller: Full, note_id: UUID) -> Response:
    with caller.transaction() as tx:
        note = notes.view_note(tx, note_id)
        todo = todos.by_ids(tx, [note.todo_id]).get(note.todo_id) if note.todo_id else None
        monday = weekly.week_of(tx, note_id)
        charts = cards(tx, monday, monday + weekly.TO_SUNDAY) if monday else []
        return render(tx, "note.html", note=note, todo=todo, charts=charts)


@router.get("/settings/notifications")
def notifications_page(caller: Full, paging: Paged) -> Response:
    values = {
        "options": push.get_push_options(caller),
        "receivers": push.list_receivers(caller).items,
        "devices": push.list_devices(caller).items,
        "pushes": push.list_pushes(caller, paging),
    }
    with caller.transaction() as tx:
        return render(tx, "settings/notifications.html", rules=RULES, **values)


@router.get("/settings/data")
def data_page(
    caller: Full, keep_days: Annotated[int | None, Query(ge=1, le=36_500)] = None
) -> Response:
    with caller.transaction() as tx:
        saved = preferences.load(tx, retention.Retention).keep_days
        days = keep_days or saved
        return render(
            tx,
            "settings/data.html",
            saved=saved,
            days=days,
            preview=days and retention.preview(tx, days),
        )
