"""Search."""

from fastapi import APIRouter

from api.access import Reader
from api.v1.common import Paged
from lifeloom.core.paging import Page
from lifeloom.search.query import Hit, Query, search

router = APIRouter(tags=["search"])


@router.get("/search")
def search_events(caller: Reader, paging: Paged, q: str, thorough: bool = False) -> Page[Hit]:
    with caller.transaction() as tx:
        return search(tx, Query(q, thorough=thorough), paging)
