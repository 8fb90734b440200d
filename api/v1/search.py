"""Search."""

import re
from dataclasses import replace
from datetime import date, datetime, timedelta
from typing import Annotated

import fastapi
from pydantic import ValidatorFunctionWrapHandler, WrapValidator

from api.routing import ReaderTx, Router
from api.v1.common import Kind, Paged
from lifeloom.core import clock
from lifeloom.core.accounts.users import start_of, zone_of
from lifeloom.core.app import Tx
from lifeloom.core.clock import Moment
from lifeloom.core.errors import InvalidError
from lifeloom.core.paging import Page, Paging
from lifeloom.services.search.query import Hit, Query, search

router = Router(tags=["search"])


def _day_if_bare(given: str, parse: ValidatorFunctionWrapHandler) -> date:
    moment: datetime = parse(given)
    return moment.date() if re.fullmatch(r"\d{4}-\d\d-\d\d", given) else moment


def search_between(
    tx: Tx, query: Query, start: date | None, end: date | None, paging: Paging
) -> Page[Hit]:
    """Each bound is a time, or a day that counts whole."""

    def moment(bound: date, days_later: int) -> datetime:
        if isinstance(bound, datetime):
            return clock.aware(bound, zone_of(tx))
        return start_of(tx, bound + timedelta(days_later))

    query = replace(
        query, start=moment(start, 0) if start else None, end=moment(end, 1) if end else None
    )
    if query.start and query.end and query.start > query.end:
        raise InvalidError("`start` is after `end`. Swap them, or leave one out.")
    return search(tx, query, paging)


@router.get("/search")
def search_events(
    tx: ReaderTx,
    paging: Paged,
    q: str,
    source: str | None = None,
    kind: Annotated[list[Kind] | None, fastapi.Query(max_length=50)] = None,
    start: Moment | None = None,
    end: Annotated[Moment, WrapValidator(_day_if_bare)] | None = None,
    thorough: bool = False,
) -> Page[Hit]:
    """Events by words and meaning, best first. `kind` may be repeated.

    A date as `end` includes that whole day; a time is exclusive.
    """
    query = Query(q, tuple(kind or ()), source, thorough=thorough)
    return search_between(tx, query, start, end, paging)
