"""The library."""

from datetime import timedelta
from itertools import groupby
from typing import Annotated
from uuid import UUID

from fastapi import Query, Response

from api.console.rendering import render
from api.routing import FullTx, Router
from api.v1.common import OptionalDay, Paged
from lifeloom.core.accounts.users import start_of, zone_of
from lifeloom.core.paging import Paging
from lifeloom.services.events import stream
from lifeloom.services.intake import library

router = Router()
CHUNK = 60


@router.get("/library")
def library_page(
    tx: FullTx,
    paging: Paged,
    show: Annotated[str, Query(pattern=r"^[\w.-]{0,40}$")] = "",
    day: OptionalDay = None,
    upload: UUID | None = None,
    part: bool = False,
) -> Response:
    """With `part`, only the chunk that the cursor names."""
    zone = zone_of(tx)
    before = start_of(tx, day + timedelta(1)) if day else None
    page = library.browse(tx, library.Selection(show, before, upload), Paging(paging.cursor, CHUNK))
    months = groupby(page.items, lambda item: f"{item.occurred_at.astimezone(zone):%Y%m}")
    filters = {"show": show, "day": day, "upload": upload}
    return render(
        tx,
        "library/chunk.html" if part else "library/page.html",
        groups=[list(items) for _, items in months],
        cursor=paging.cursor,
        next_cursor=page.next_cursor,
        filters={name: str(value) for name, value in filters.items() if value},
        kinds=[] if part else library.kinds_of(tx),
        file=stream.get_upload(tx, upload) if upload else None,
    )
