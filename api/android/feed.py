"""The app's feed."""

from typing import Annotated, Any

from fastapi import APIRouter, Path, Query
from sqlalchemy import Integer, column, tuple_
from sqlmodel import col, select

from api.android.address import App
from api.android.markup import uncited
from lifeloom.core.accounts.users import zone_of
from lifeloom.core.errors import NotFoundError
from lifeloom.services.feed import notes
from lifeloom.services.feed.models import Note

router = APIRouter(prefix="/api/dynamics")
INT32 = 2**31 - 1
NUMBER = column("number", Integer)  # the database counts notes, for this app alone
_ORDER = (col(Note.pinned), col(Note.created_at), NUMBER)


@router.get("")
def list_notes(
    app: App,
    cursor: Annotated[int, Query(ge=0, le=INT32)] = 0,
    limit: Annotated[int, Query(ge=1, le=100)] = 30,
    category: Annotated[str, Query(pattern="^[a-z]{0,20}$")] = "",
) -> dict[str, Any]:
    query = select(Note, NUMBER).where(~col(Note.dismissed))
    if category:
        wanted = ["report", "digest"] if category == "report" else [category]
        query = query.where(col(Note.category).in_(wanted))
    with app.caller.transaction() as tx:
        if cursor:
            last = tx.exec(select(*_ORDER).where(cursor == NUMBER)).first()
            query = query.where(tuple_(*_ORDER) < tuple(last) if last else cursor > NUMBER)
        rows = tx.exec(query.order_by(*(each.desc() for each in _ORDER)).limit(limit + 1)).all()
        zone = zone_of(tx)
    items = [
        {
            "id": number,
            "title": note.title,
            "summary": note.summary,
            "content": uncited(note.content) or note.summary,
            "category": "report" if note.category == "digest" else note.category,
            "confidence": note.confidence,
            "is_read": note.read,
            "is_pinned": note.pinned,
            "created_at": note.created_at.astimezone(zone).isoformat(timespec="seconds"),
        }
        for note, number in rows[:limit]
    ]
    has_more = len(rows) > limit
    return {"items": items, "has_more": has_more, "next_cursor": items[-1]["id"] if has_more else 0}


@router.put("/{number}/read")
def mark_read(app: App, number: Annotated[int, Path(ge=0, le=INT32)]) -> dict[str, str]:
    with app.caller.transaction() as tx:
        if not (note_id := tx.exec(select(Note.id).where(number == NUMBER)).first()):
            raise NotFoundError("That item does not exist. It may have been deleted.")
        notes.change_note(tx, note_id, {"read": True})
    return {"status": "ok"}
