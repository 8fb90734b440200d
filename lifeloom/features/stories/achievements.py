"""Badges: which there are, awarding each once, and their notices."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from uuid import UUID

from sqlmodel import col, select

from lifeloom.core.accounts.users import localise
from lifeloom.core.app import Tx
from lifeloom.core.language import marked
from lifeloom.features.stories.models import Achievement, Story
from lifeloom.services.feed import notes
from lifeloom.services.memory import profiles
from lifeloom.services.memory.models import Profile


@dataclass(frozen=True)
class Badge:
    name: str
    icon: str
    description: str  # for when the model gives none that can be shown


BADGES = {
    "courage": Badge(marked("Courage"), "🏅", marked("For being brave.")),
    "honesty": Badge(marked("Honesty"), "💎", marked("For telling the truth.")),
    "curiosity": Badge(marked("Curiosity"), "🔭", marked("For wanting to find out.")),
    "kindness": Badge(marked("Kindness"), "💛", marked("For caring about others.")),
    "friendship": Badge(marked("Friendship"), "🌈", marked("For being a good friend.")),
    "sharing": Badge(marked("Sharing"), "🎁", marked("For giving to others.")),
    "patience": Badge(marked("Patience"), "🌱", marked("For waiting calmly.")),
    "perseverance": Badge(marked("Perseverance"), "🚀", marked("For trying again.")),
    "creativity": Badge(marked("Creativity"), "🎨", marked("For a new idea.")),
    "teamwork": Badge(marked("Teamwork"), "🧩", marked("For working together.")),
    "responsibility": Badge(marked("Responsibility"), "🔑", marked("For keeping a promise.")),
    "gratitude": Badge(marked("Gratitude"), "🌻", marked("For saying thank you.")),
}


@dataclass(frozen=True)
class AchievementView:
    id: UUID
    profile_id: UUID
    badge: str
    name: str
    description: str
    icon: str
    date: date
    story_id: UUID
    seen: bool


def earned(tx: Tx, profile_id: UUID) -> Sequence[Achievement]:
    """Oldest first."""
    query = select(Achievement).where(Achievement.profile_id == profile_id)
    return tx.exec(query.order_by(col(Achievement.id))).all()


def view(tx: Tx, achievement: Achievement) -> AchievementView:
    badge = BADGES[achievement.badge]
    return AchievementView(
        **achievement.model_dump(exclude={"user_id", "created_at", "day"}),
        name=localise(tx, badge.name),
        icon=badge.icon,
        date=achievement.day,
    )


def list_achievements(tx: Tx, profile_id: UUID) -> list[AchievementView]:
    return [view(tx, each) for each in earned(tx, tx.need(Profile, profile_id).id)]


def award(tx: Tx, story: Story, code: str, description: str) -> None:
    """The feed is about real life, so it gets none of the plot."""
    badge = BADGES[code]
    tx.add(
        Achievement(
            user_id=tx.user_id,
            profile_id=story.profile_id,
            story_id=story.id,
            day=story.day,
            badge=code,
            description=description or localise(tx, badge.description),
        )
    )
    title = localise(
        tx,
        "$icon A new badge for $name: $badge",
        icon=badge.icon,
        name=tx.need(Profile, story.profile_id).name,
        badge=localise(tx, badge.name),
    )
    summary = localise(tx, "It was earned in a made-up story. See it under Family.")
    note = notes.add_note(tx, notes.Draft("note", title, summary, "", [story.event_id]))
    notes.announce(tx, note, "achievements")
    tx.announce(profiles.TOPIC)


def mark_seen(tx: Tx, achievement_id: UUID) -> None:
    tx.need(Achievement, achievement_id, lock=True).seen = True
    tx.announce(profiles.TOPIC)
