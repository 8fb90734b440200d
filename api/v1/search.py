"""Search, and the filters that it shares with the list of events."""

from dataclasses import dataclass
from typing import Annotated

import fastapi
from fastapi import Depends

from api.routing import ReaderTx, Router
from api.v1.common import Kind, Paged
from lifeloom.core.app import Tx
from lifeloom.core.clock import DayOrMoment
from lifeloom.core.paging import Page
from lifeloom.services.search.filters import Query
from lifeloom.services.search.query import Hit, search

router = Router(tags=["search"])


def _text(description: str) -> object:
    return fastapi.Query(max_length=1000, description=description)


@dataclass(frozen=True)
class _Filters:
    kind: Annotated[list[Kind] | None, fastapi.Query(max_length=50)] = None
    source: str | None = None
    start: DayOrMoment | None = None
    end: Annotated[
        DayOrMoment | None, fastapi.Query(description="a date counts whole; a time is exclusive")
    ] = None
    author: Annotated[str | None, _text("a name, an address or a number")] = None
    person: Annotated[str | None, _text("the same, of the author or a recipient")] = None
    thread: Annotated[str | None, _text("its name, or the id of an event in it")] = None

    def query(self, tx: Tx, text: str, *, thorough: bool = False) -> Query:
        people = {"author": self.author, "person": self.person, "thread": self.thread}
        asked = Query(text, tuple(self.kind or ()), self.source, None, None, thorough, **people)
        return asked.during(tx, self.start, self.end)


Filters = Annotated[_Filters, Depends()]


@router.get("/search")
def search_events(
    tx: ReaderTx, paging: Paged, filters: Filters, q: str, thorough: bool = False
) -> Page[Hit]:
    """Events by words and meaning, best first. `kind` may be repeated."""
    return search(tx, filters.query(tx, q, thorough=thorough), paging)
