"""Telling a story, keeping it, and deleting it."""

from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from sqlmodel import select

from lifeloom.core import clock, outbox
from lifeloom.core.accounts.users import current_user, localise, today
from lifeloom.core.app import App, Tx
from lifeloom.core.language import Language, language_of
from lifeloom.core.paging import Page, Paging, page_of
from lifeloom.features.stories import drafting, fears, prompt
from lifeloom.features.stories.models import Story
from lifeloom.services.events import stream
from lifeloom.services.llm.client import Purpose
from lifeloom.services.memory import fact_hashes, feedback, learning, profiles
from lifeloom.services.memory.models import Memory, Profile

SOURCE = "stories"
REFLECT_KIND = "reflect_on_story"
STORY_IMPORTANCE = 0.3


@dataclass(frozen=True)
class Order:
    profile_id: UUID
    wish: str = ""
    length: prompt.Length = "medium"
    language: Language | None = None  # by default that of the wish, or else the user's
    avoid: Sequence[str] = ()  # beyond what is remembered


def compose(app: App, user_id: int, order: Order, emit: drafting.Emit | None) -> drafting.Draft:
    with app.transaction(user_id) as tx:
        name = tx.need(Profile, order.profile_id).name
        chosen = language_of(order.wish) if order.wish else current_user(tx).language
    language = order.language or chosen or language_of(name)
    fears.learn_names(app, user_id, order.profile_id, language)
    with app.transaction(user_id) as tx:
        profile = tx.need(Profile, order.profile_id)
        more = [*order.avoid, *fears.just_told(tx, profile)]
        brief = prompt.brief(tx, profile, order.wish, language, order.length, more)
    return drafting.write(Purpose(app, user_id, fears.FEATURE), brief, emit)


def keep(tx: Tx, order: Order, draft: drafting.Draft) -> Story:
    """The story's words go into its own row and its profile's memory, and into no event."""
    tx.lock_events()
    profile, now = tx.need(Profile, order.profile_id), clock.now()
    said = localise(tx, "A made-up story was told to $name.", name=profile.name)
    event = profiles.add_event(tx, profile.id, SOURCE, profiles.STORY_KIND, said, now)
    story = Story(
        **vars(draft),
        user_id=tx.user_id,
        profile_id=profile.id,
        event_id=event.id,
        wish=order.wish,
        day=today(tx),
    )
    tx.add(story)
    memory = Memory(
        user_id=tx.user_id,
        profile_id=profile.id,
        kind="story",
        content=gist_of(story, story.text),
        category="interest",
        standing=None,
        importance=STORY_IMPORTANCE,
        concerns=None,
        expires_at=None,
        used_at=now,
        stated_at=now,
        subject_label=fact_hashes.profile_subject(tx, profile.id),
        wording=tx.label("memory wording", str(story.id)),
        value_label=None,
        claim=None,
        slot=None,
    )
    learning.add_memory(tx, memory, None)
    learning.add_evidence(tx, memory.id, event, said, 1, now)
    outbox.enqueue(tx, REFLECT_KIND, [event.id])
    tx.announce(profiles.TOPIC)
    return story


def tell(app: App, user_id: int, order: Order, emit: drafting.Emit | None = None) -> Story:
    draft = compose(app, user_id, order, emit)
    with app.transaction(user_id) as tx:
        return keep(tx, order, draft)


def request_stop(tx: Tx, profile_id: UUID) -> None:
    tx.announce(stop_topic(tx.need(Profile, profile_id).id))


def stop_topic(profile_id: UUID) -> str:
    return f"stop:{profile_id}"


def gist_of(story: Story, summary: str) -> str:
    return prompt.cut(" ".join(f"“{story.title}” {summary}".split()), prompt.GIST_CHARACTERS)


def get_story(tx: Tx, story_id: UUID) -> Story:
    return tx.need(Story, story_id)


def list_stories(tx: Tx, profile_id: UUID, paging: Paging) -> Page[Story]:
    profile = tx.need(Profile, profile_id)
    return page_of(tx, select(Story).where(Story.profile_id == profile.id), paging)


def delete_story(tx: Tx, story_id: UUID) -> None:
    """Its memory, its badges and their notes go with its event."""
    stream.delete_events(tx, [tx.need(Story, story_id).event_id])
    tx.announce(profiles.TOPIC)


def delete_profile(tx: Tx, profile_id: UUID) -> None:
    tx.announce(stop_topic(profile_id))
    profiles.remove(tx, profile_id, [SOURCE, feedback.SOURCE])
