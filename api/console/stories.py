"""The pages of the household: profiles, stories, what is remembered, and timelines."""

from functools import partial
from typing import Any
from uuid import UUID

from babel.dates import format_date
from fastapi import Response

from api.console.rendering import render
from api.routing import FullTx, Router
from api.v1.common import Paged
from api.v1.stories import list_profiles, profile_view
from lifeloom.core.accounts.users import language_for
from lifeloom.core.app import Tx
from lifeloom.core.paging import Paging
from lifeloom.features.stories import achievements, fears, telling, timeline
from lifeloom.services.llm.endpoint import endpoint_of
from lifeloom.services.memory import profiles, views
from lifeloom.services.memory.models import Kind

router = Router()


def _profile_page(tx: Tx, profile_id: UUID, template: str, **values: Any) -> Response:
    profile = profile_view(tx, profiles.get(tx, profile_id))
    badges = achievements.list_achievements(tx, profile_id)
    return render(tx, f"stories/{template}.html", profile=profile, badges=badges, **values)


@router.get("/profiles")
def household_page(tx: FullTx) -> Response:
    cards = [
        (
            each,
            telling.list_stories(tx, each.id, Paging(limit=1)).items,
            achievements.list_achievements(tx, each.id),
        )
        for each in list_profiles(tx).items
    ]
    return render(tx, "stories/household.html", cards=cards)


@router.get("/profiles/{profile_id}")
def stories_page(tx: FullTx, profile_id: UUID, paging: Paged) -> Response:
    page = telling.list_stories(tx, profile_id, paging)
    return _profile_page(tx, profile_id, "stories", page=page, has_model=endpoint_of(tx).is_set)


@router.get("/profiles/{profile_id}/memories")
def memories_page(
    tx: FullTx, profile_id: UUID, paging: Paged, kind: Kind | None = None
) -> Response:
    page = views.list_memories(tx, views.Filter(profile_id=profile_id, kind=kind), paging)
    feared = fears.fears_of(tx, profiles.get(tx, profile_id))
    return _profile_page(tx, profile_id, "memories", page=page, kind=kind, feared=feared)


@router.get("/profiles/{profile_id}/timeline")
def timeline_page(tx: FullTx, profile_id: UUID, paging: Paged) -> Response:
    page = timeline.timeline(tx, profile_id, paging)
    spell = partial(format_date, format="long", locale=language_for(tx))
    return _profile_page(tx, profile_id, "timeline", page=page, spell=spell)


@router.get("/stories/{story_id}")
def story_page(tx: FullTx, story_id: UUID) -> Response:
    story = telling.get_story(tx, story_id)
    return _profile_page(tx, story.profile_id, "story", story=story)
