"""The search page, and the box that opens on any page."""

from typing import Annotated

from fastapi import Header, Query, Response

from api.console.rendering import render
from api.console.shortcuts import shortcuts
from api.routing import FullTx, Router
from api.v1.common import OptionalDay, Paged
from lifeloom.core.paging import Page, Paging
from lifeloom.services.intake.library import kinds_of
from lifeloom.services.search.filters import Query as Asked
from lifeloom.services.search.query import newest, search

router = Router()
RESULTS = 20
QUICK_RESULTS = 6


@router.get("/search")
def search_page(
    tx: FullTx,
    paging: Paged,
    q: Annotated[str, Query(max_length=1000)] = "",
    kind: Annotated[str, Query(pattern=r"^[\w.-]*$")] = "",
    source: str = "",
    person: Annotated[str, Query(max_length=1000)] = "",
    start: OptionalDay = None,
    end: OptionalDay = None,
    thorough: bool = False,
    hx_target: Annotated[str, Header()] = "",
) -> Response:
    is_quick = hx_target == "quick-results"
    asked = Asked(q, (kind,) if kind else (), source, person=person, thorough=thorough)
    wanted = Paging(paging.cursor, QUICK_RESULTS if is_quick else RESULTS)
    filters = {"kind": kind, "source": source, "person": person, "start": start, "end": end}
    form = {"q": q} | {name: value or "" for name, value in filters.items()}
    is_plain = not (paging.cursor or any(filters.values()))
    is_asked = bool(q.strip() or any(filters.values()))
    find = search if q.strip() else newest
    page = find(tx, asked.during(tx, start, end), wanted) if is_asked else Page([])
    is_fragment = hx_target or paging.cursor
    return render(
        tx,
        "results.html" if is_fragment else "search.html",
        page=Page(page.items) if is_quick else page,
        form=form | {"thorough": thorough},
        shortcuts=shortcuts(tx, q) if q.strip() and is_plain else [],
        kinds=[] if is_fragment else kinds_of(tx),
        is_quick=is_quick,
        is_asked=is_asked,
    )
