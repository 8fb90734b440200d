"""The search page."""

from datetime import date, datetime, time, timedelta
from typing import Annotated

from fastapi import APIRouter, Header, Query, Response
from pydantic import BeforeValidator

from api.access import Full
from api.console.rendering import render
from api.v1.common import Paged
from lifeloom.accounts.users import zone_of
from lifeloom.core.clock import Day
from lifeloom.core.paging import Page, Paging
from lifeloom.search import query

router = APIRouter()
RESULTS = 20
OptionalDay = Annotated[Day | None, BeforeValidator(lambda day: day or None)]


@router.get("/search")
def search_page(
    caller: Full,
    paging: Paged,
    q: Annotated[str, Query(max_length=1000)] = "",
    kind: Annotated[str, Query(pattern=r"^[\w.-]*$")] = "",
    source: str = "",
    start: OptionalDay = None,
    end: OptionalDay = None,
    thorough: bool = False,
    hx_target: Annotated[str, Header()] = "",
) -> Response:
    with caller.transaction() as tx:

        def midnight(day: date | None, days_later: int = 0) -> datetime | None:
            return (
                datetime.combine(day + timedelta(days_later), time(), zone_of(tx)) if day else None
            )

        asked = query.Query(
            q, (kind,) if kind else (), source or None, midnight(start), midnight(end, 1), thorough
        )
        page = query.search(tx, asked, Paging(paging.cursor, RESULTS)) if q.strip() else Page([])
        form = {
            "q": q,
            "kind": kind,
            "source": source,
            "start": start or "",
            "end": end or "",
            "thorough": thorough,
        }
        is_fragment = hx_target == "results" or paging.cursor
        return render(tx, "results.html" if is_fragment else "search.html", page=page, form=form)
