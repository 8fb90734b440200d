"""Profiles, with their stories, achievements and timelines."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Annotated
from uuid import UUID

from fastapi import Depends, Header, Response
from fastapi.sse import EventSourceResponse, ServerSentEvent
from pydantic import BaseModel, Field, StringConstraints
from starlette.concurrency import run_in_threadpool

from api import story_stream
from api.access import Full, Reader
from api.hub import TheHub
from api.routing import FullTx, ReaderTx, Router, in_transaction
from api.v1.common import Paged, Trimmed, View
from lifeloom.core.accounts.users import localise
from lifeloom.core.app import Tx
from lifeloom.core.clock import Day
from lifeloom.core.language import Language
from lifeloom.core.paging import Page
from lifeloom.features.stories import achievements, telling, timeline
from lifeloom.features.stories.achievements import AchievementView
from lifeloom.features.stories.prompt import Length
from lifeloom.services.memory import profiles
from lifeloom.services.memory.models import Profile

router = Router(tags=["family"])
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100)]


class NewProfile(BaseModel):
    name: Name
    birth_date: Day | None = None


class ProfileChanges(BaseModel):
    name: Name | None = None
    birth_date: Day | None = None


@dataclass(frozen=True)
class ProfileView:
    id: UUID
    name: str
    birth_date: date | None
    age: int | None
    is_self: bool


class StoryWish(Trimmed):
    wish: str = Field(default="", max_length=2000)
    length: Length = "medium"
    language: Language | None = Field(default=None, description="By default, that of the wish.")


class StoryView(View):
    id: UUID
    profile_id: UUID
    title: str
    text: str
    wish: str
    rewrites: int
    day: date
    created_at: datetime


@dataclass(frozen=True)
class Timeline:
    events: Sequence[timeline.Entry]
    next_cursor: str | None


def profile_view(tx: Tx, profile: Profile) -> ProfileView:
    age = profiles.age_of(tx, profile)
    name = localise(tx, profile.name) if profile.is_self else profile.name
    return ProfileView(profile.id, name, profile.birth_date, age, profile.is_self)


@router.get("/profiles")
def list_profiles(tx: ReaderTx) -> Page[ProfileView]:
    """The household, then the user."""
    return Page([profile_view(tx, each) for each in (*profiles.others(tx), profiles.own(tx))])


@router.post("/profiles", status_code=201)
def add_profile(tx: FullTx, body: NewProfile) -> ProfileView:
    return profile_view(tx, profiles.add(tx, body.name, body.birth_date))


@router.get("/profiles/{profile_id}")
def get_profile(tx: ReaderTx, profile_id: UUID) -> ProfileView:
    """`GET /memories?profile_id=` lists what is remembered of them."""
    return profile_view(tx, profiles.get(tx, profile_id))


# 404 before a stream begins.
Known = Annotated[ProfileView, Depends(in_transaction(get_profile))]


@router.patch("/profiles/{profile_id}")
def change_profile(tx: FullTx, profile: Known, body: ProfileChanges) -> ProfileView:
    born = body.birth_date if "birth_date" in body.model_fields_set else profile.birth_date
    return profile_view(tx, profiles.change(tx, profile.id, body.name or profile.name, born))


@router.delete("/profiles/{profile_id}", status_code=204)
def delete_profile(tx: FullTx, profile_id: UUID) -> None:
    """With its memories, stories and achievements."""
    telling.delete_profile(tx, profile_id)


@router.get("/profiles/{profile_id}/timeline")
def get_timeline(tx: ReaderTx, profile_id: UUID, paging: Paged) -> Timeline:
    page = timeline.timeline(tx, profile_id, paging)
    return Timeline(page.items, page.next_cursor)


@router.post("/profiles/{profile_id}/stories", status_code=201, response_model=StoryView)
async def tell_story(
    caller: Full,
    hub: TheHub,
    profile: Known,
    body: StoryWish,
    accept: Annotated[str, Header()] = "",
) -> StoryView | Response:
    """With `Accept: text/event-stream`: the events `title` and `token`, then `done` or `error`.

    What is streamed has been checked, and is never taken back. It is saved if the client leaves.
    """
    order = telling.Order(profile.id, body.wish, body.length, body.language)
    if "text/event-stream" in accept:
        return EventSourceResponse(
            story_stream.events(caller, hub, order, StoryView), headers={"X-Accel-Buffering": "no"}
        )
    return StoryView.model_validate(await story_stream.start(caller, hub, order))


@router.post("/profiles/{profile_id}/stories/stop", status_code=204)
def stop_story(tx: FullTx, profile_id: UUID) -> None:
    """Stop the stories that are being told. They are not kept."""
    telling.request_stop(tx, profile_id)


@router.get("/profiles/{profile_id}/stories")
def list_stories(tx: ReaderTx, profile_id: UUID, paging: Paged) -> Page[StoryView]:
    return telling.list_stories(tx, profile_id, paging).map(StoryView.model_validate)


@router.get("/stories/{story_id}")
def get_story(tx: ReaderTx, story_id: UUID) -> StoryView:
    return StoryView.model_validate(telling.get_story(tx, story_id))


@router.delete("/stories/{story_id}", status_code=204)
def delete_story(tx: FullTx, story_id: UUID) -> None:
    """With its memory and its badges, which can then be earned again."""
    telling.delete_story(tx, story_id)


@router.get("/profiles/{profile_id}/achievements")
def list_achievements(tx: ReaderTx, profile_id: UUID) -> Page[AchievementView]:
    return Page(achievements.list_achievements(tx, profile_id))


@router.get("/profiles/{profile_id}/achievements/live", response_class=EventSourceResponse)
async def hear_achievements(
    caller: Reader,
    hub: TheHub,
    profile: Known,
    last_event_id: Annotated[UUID | None, Header()] = None,
) -> AsyncIterator[ServerSentEvent]:
    """An `achievement` event for each new badge.

    It begins with those after `Last-Event-ID` or, without that, with those not marked as seen.
    """

    def earned() -> list[AchievementView]:
        with caller.transaction() as tx:
            return [achievements.view(tx, each) for each in achievements.earned(tx, profile.id)]

    changed, last = asyncio.Event(), last_event_id
    leave = hub.listen(caller.user_id, lambda t: changed.set() if t == profiles.TOPIC else None)
    try:
        yield ServerSentEvent(comment="ready")
        while True:
            for each in await run_in_threadpool(earned):
                if each.id > last if last else not each.seen:
                    last = each.id
                    yield ServerSentEvent(event="achievement", id=str(each.id), data=each)
            await changed.wait()
            changed.clear()
    finally:
        leave()


@router.post("/achievements/{achievement_id}/seen", status_code=204)
def mark_seen(tx: FullTx, achievement_id: UUID) -> None:
    achievements.mark_seen(tx, achievement_id)
