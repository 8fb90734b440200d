"""The app's feed."""

from typing import Annotated, Any

from fastapi import Path, Query

from api.android.address import AppTx
from api.android.markup import uncited
from api.routing import Router
from lifeloom.core.accounts.users import zone_of
from lifeloom.services.feed import notes, numbered

router = Router(prefix="/api/dynamics")
INT32 = 2**31 - 1


@router.get("")
def list_notes(
    tx: AppTx,
    cursor: Annotated[int, Query(ge=0, le=INT32)] = 0,
    limit: Annotated[int, Query(ge=1, le=100)] = 30,
    category: Annotated[str, Query(pattern="^[a-z]{0,20}$")] = "",
) -> dict[str, Any]:
    rows = numbered.list_notes(tx, cursor, limit + 1, category)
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
def mark_read(tx: AppTx, number: Annotated[int, Path(ge=0, le=INT32)]) -> dict[str, str]:
    notes.change_note(tx, numbered.id_of(tx, number), {"read": True})
    return {"status": "ok"}
