"""Search."""

import re
from datetime import datetime, timedelta
from typing import Annotated

import fastapi
from pydantic import ValidatorFunctionWrapHandler, WrapValidator

from api.access import Reader
from api.v1.common import Kind, Paged
from lifeloom.accounts.users import zone_of
from lifeloom.core import clock
from lifeloom.core.clock import Moment
from lifeloom.core.errors import InvalidError
from lifeloom.core.paging import Page
from lifeloom.search.query import Hit, Query, search

router = fastapi.APIRouter(tags=["search"])


def _past_the_day(given: str, parse: ValidatorFunctionWrapHandler) -> datetime:
    """A bare date ends at the next midnight."""
    moment: datetime = parse(given)
    return moment + timedelta(days=1) if re.fullmatch(r"\d{4}-\d\d-\d\d", given) else moment


@router.get("/search")
def search_events(
    caller: Reader,
    paging: Paged,
    q: str,
    source: str | None = None,
    kind: Annotated[list[Kind] | None, fastapi.Query(max_length=50)] = None,
    start: Moment | None = None,
    end: Annotated[Moment, WrapValidator(_past_the_day)] | None = None,
    thorough: bool = False,
) -> Page[Hit]:
    """Events by words and meaning, best first. `kind` may be repeated.

    A date as `end` includes that whole day; a time is exclusive.
    """
    with caller.transaction() as tx:
        start, end = (moment and clock.aware(moment, zone_of(tx)) for moment in (start, end))
        if start and end and start > end:
            raise InvalidError("`start` is after `end`. Swap them, or leave one out.")
        return search(tx, Query(q, tuple(kind or ()), source, start, end, thorough), paging)
