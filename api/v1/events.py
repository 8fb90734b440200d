"""The stream of events."""

from datetime import datetime, time
from typing import Annotated
from uuid import UUID

from pydantic import BaseModel, ConfigDict, Field

from api.large_json import LargeJsonRoute
from api.routing import FullTx, ReaderTx, Router, SenderTx
from api.v1.common import Kind, Paged, View
from api.v1.search import Filters
from lifeloom.core import clock
from lifeloom.core.accounts.users import zone_of
from lifeloom.core.clock import Moment
from lifeloom.core.paging import Page, slice_of
from lifeloom.services.events import stream
from lifeloom.services.search.index import record
from lifeloom.services.search.listing import Group, Grouping, Listing

router = Router(prefix="/events", tags=["events"])
Label = Annotated[str, Field(max_length=1000)]


class NewEvent(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    source: Label = Field(min_length=1)
    external_id: Label = Field(min_length=1)
    kind: Kind
    text: str = Field(max_length=stream.MAX_TEXT_CHARACTERS)
    occurred_at: Moment
    title: Label | None = None
    author: Label | None = None
    thread: Label | None = None


class NewEvents(BaseModel):
    events: list[NewEvent] = Field(max_length=1000)


class EventView(View):
    id: UUID
    kind: str
    source: str
    external_id: str
    title: str
    text: str
    summary: str
    author: str | None
    recipients: list[str] | None
    thread: str | None
    occurred_at: datetime
    own_words: bool
    upload_id: UUID | None
    pinned: bool


class Counts(BaseModel):
    total: int
    items: list[Group]
    next_cursor: str | None


class EventChanges(BaseModel):
    pinned: bool = Field(description="retention spares a pinned event")


def add_events(tx: SenderTx, body: NewEvents) -> dict[str, list[UUID]]:
    """Store text. An event with a known source and external id is updated, and keeps its id."""
    zone = zone_of(tx)
    drafts = [
        stream.Draft(
            **event.model_dump(exclude={"occurred_at", "title"}),
            title=event.title or "",
            occurred_at=clock.aware(event.occurred_at, zone),
            is_local=event.occurred_at.timetz() == time(),  # a day
        )
        for event in body.events
    ]
    stored = record(tx, drafts)
    return {"ids": stored.ids}


router.add_api_route("", add_events, methods=["POST"], route_class_override=LargeJsonRoute)


@router.get("")
def list_events(tx: ReaderTx, paging: Paged, filters: Filters, q: Label = "") -> Page[EventView]:
    """Newest first. With `q`, those that hold all of its words; `OR` separates alternatives."""
    return Listing(tx, filters.query(tx, q)).page(paging).map(EventView.model_validate)


@router.get("/counts")
def count_events(
    tx: ReaderTx, paging: Paged, filters: Filters, q: Label = "", group_by: Grouping = "kind"
) -> Counts:
    """How many events the same parameters list, in all and for each group."""
    groups = Listing(tx, filters.query(tx, q)).groups(group_by)
    page = slice_of(groups, paging)
    total = sum(group.count for group in groups)
    return Counts(total=total, items=list(page.items), next_cursor=page.next_cursor)


@router.get("/{event_id}")
def get_event(tx: ReaderTx, event_id: UUID) -> EventView:
    return EventView.model_validate(stream.get_event(tx, event_id))


@router.patch("/{event_id}")
def change_event(tx: FullTx, event_id: UUID, body: EventChanges) -> EventView:
    return EventView.model_validate(stream.set_pinned(tx, event_id, body.pinned))


@router.delete("/{event_id}", status_code=204)
def delete_event(tx: FullTx, event_id: UUID) -> None:
    """Delete the event and what was derived from it."""
    stream.delete_event(tx, event_id)
