"""What the storyteller is told. What earlier stories contribute has a fixed size."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from sqlmodel import col, select

from lifeloom.core.app import Tx
from lifeloom.core.language import LANGUAGE_NAMES, Language
from lifeloom.features.stories import fears
from lifeloom.features.stories.avoided_words import Avoided
from lifeloom.features.stories.models import Story
from lifeloom.services.llm.prompts import FENCE_RULE, fence
from lifeloom.services.memory import profiles
from lifeloom.services.memory.models import Evidence, Memory, Profile
from lifeloom.services.memory.views import is_current

Length = Literal["short", "medium", "long"]
MINUTES: dict[Length, int] = {"short": 2, "medium": 5, "long": 10}
WORDS_A_MINUTE, CHARACTERS_A_MINUTE = 120, 200  # read aloud, slowly
GUESTS, FACTS, FACT_CHARACTERS = 5, 8, 200
RECALLED = 2
FADED_BELOW = 0.25  # of a memory's weight: about three weeks
WORLD_CHARACTERS, GIST_CHARACTERS, PAST_CHARACTERS = 400, 200, 1400
_SENTENCE = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n+")


@dataclass(frozen=True)
class Brief:
    instructions: str
    request: str
    avoided: Avoided


def brief(
    tx: Tx, profile: Profile, wish: str, language: Language, length: Length, more: Sequence[str]
) -> Brief:
    """`more` are things to avoid beyond those remembered."""
    feared = fears.fears_of(tx, profile)
    avoided = fears.avoided(profile, feared, more)
    name = "the listener" if profile.is_self else profile.name
    age, minutes = profiles.age_of(tx, profile), MINUTES[length]
    size = (
        f"{minutes * CHARACTERS_A_MINUTE} characters"
        if language == "zh"
        else f"{minutes * WORDS_A_MINUTE} words"
    )
    guests = _harmless(_chief(tx, profile, Memory.kind == "character"), avoided)[:GUESTS]
    facts = _harmless(_facts(tx, profile), avoided)[:FACTS]
    forbidden = _listed([*(each.content for each in feared), *more])
    past = _past(tx, profile, avoided)
    paragraphs = [
        f"You are a warm storyteller, telling a bedtime story to {name}"
        + (f", who is {age} years old." if age is not None else ".")
        + f" Write it in {LANGUAGE_NAMES[language]}, in about {size}. Put its title alone on the "
        "first line, then tell it in short paragraphs of plain text, and let it end calmly. Write "
        "nothing but the story.",
        facts and f"You know this of {name}, and may weave a little of it in: {_listed(facts)}.",
        guests
        and f"Let one or two of these favourites make a guest appearance: {_listed(guests)}.",
        past
        and "The story world goes on from earlier nights, and you may recall the last stories in "
        f"passing. {FENCE_RULE}\n{fence(past)}",
        forbidden
        and f"Some things frighten {name} and are forbidden, whatever is asked. Do not name them "
        f"or hint at them, in any language, not even to say that they are not there: {forbidden}.",
    ]
    request = (
        f"Please tell a new story. This is the wish: {wish}" if wish else "Please tell a new story."
    )
    return Brief("\n\n".join(each for each in paragraphs if each), request, avoided)


def world_of(tx: Tx, profile: Profile) -> str:
    told = select(Story.world).where(Story.profile_id == profile.id, col(Story.world).is_not(None))
    return (
        tx.exec(told.order_by(col(Story.created_at).desc(), col(Story.id).desc()).limit(1)).first()
        or ""
    )


def _past(tx: Tx, profile: Profile, avoided: Avoided) -> str:
    """The close of the last story takes whatever room the rest leaves."""
    merged = select(Memory.merged_into).where(col(Memory.merged_into).is_not(None))
    is_story, is_impression = Memory.kind == "story", col(Memory.id).in_(merged.correlate(None))
    latest = _chief(tx, profile, is_story, ~is_impression, limit=RECALLED, by_use=True)
    recent = [each for each in latest if each.weight >= FADED_BELOW]
    impressions = _chief(tx, profile, is_story, is_impression, limit=1, by_use=True)
    parts = [
        ("This is the world so far.", world_of(tx, profile), WORLD_CHARACTERS),
        *(("Over many nights:", each.content, GIST_CHARACTERS) for each in impressions),
        *(
            (opening, each.content, GIST_CHARACTERS)
            for opening, each in zip(("The last story:", "The one before:"), recent, strict=False)
        ),
    ]
    past = " ".join(
        f"{opening} {cut(kept, room)}"
        for opening, text, room in parts
        if (kept := _without(text, avoided))
    )
    if not recent:
        return past
    query = select(Story.text).where(
        Story.event_id == Evidence.event_id, Evidence.memory_id == recent[0].id
    )
    if close := _without((tx.exec(query).first() or "")[-2 * PAST_CHARACTERS :], avoided):
        past += " The last story ended so: …"
        past += close[len(past) - PAST_CHARACTERS :]
    return past


def _facts(tx: Tx, profile: Profile) -> list[Memory]:
    is_real = col(Memory.kind).is_(None) | (col(Memory.kind) == "milestone")
    tastes = [
        each
        for each in fears.told_in_chat(tx, profile)
        if each.category in ("preference", "interest")
    ]
    real = _chief(tx, profile, is_real, limit=200)
    pleasant = [each for each in real if each.emotion != "negative"]
    return [*pleasant[:30], *tastes[::-1]]


def _chief(
    tx: Tx, profile: Profile, *where: Any, limit: int = 30, by_use: bool = False
) -> Sequence[Memory]:
    order = [] if by_use else [col(Memory.importance).desc()]
    query = select(Memory).where(
        Memory.profile_id == profile.id, is_current(), col(Memory.merged_into).is_(None), *where
    )
    newest = col(Memory.used_at).desc(), col(Memory.id).desc()
    return tx.exec(query.order_by(*order, *newest).limit(limit)).all()


def _harmless(memories: Iterable[Memory], avoided: Avoided) -> list[str]:
    texts = (each.content for each in memories)
    return [cut(text, FACT_CHARACTERS) for text in texts if not avoided.found_in(text)]


def _without(text: str, avoided: Avoided) -> str:
    """An old story may name what has only since begun to frighten."""
    kept = (each.strip() for each in _SENTENCE.split(text) if not avoided.found_in(each))
    return " ".join(filter(None, kept))


def cut(text: str, room: int) -> str:
    return text if len(text) <= room else f"{text[: room - 1]}…"


def _listed(texts: Iterable[str]) -> str:
    return "; ".join(" ".join(text.split()).rstrip(".。") for text in texts)
