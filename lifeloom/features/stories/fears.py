"""Gathers everything that frightens a listener. There is no budget here: none is ever left out."""

from collections.abc import Sequence
from typing import Annotated
from uuid import UUID

from pydantic import BaseModel
from sqlmodel import col, select

from lifeloom.core.app import App, Tx
from lifeloom.core.language import LANGUAGE_NAMES, Language
from lifeloom.features.stories.avoided_words import FEARS, Avoided, is_known_in
from lifeloom.services.llm.client import Purpose
from lifeloom.services.llm.prompts import fence
from lifeloom.services.llm.structured import DROP_INVALID, ask_for
from lifeloom.services.memory import entities, fact_hashes, feedback, profiles, wording
from lifeloom.services.memory.candidates import Name
from lifeloom.services.memory.models import Memory, Profile
from lifeloom.services.memory.views import is_current

FEATURE = "stories"


class Translation(BaseModel):
    number: int
    words: Annotated[list[Name], DROP_INVALID]


class Translations(BaseModel):
    translations: Annotated[list[Translation], DROP_INVALID]


def told_in_chat(tx: Tx, profile: Profile) -> list[Memory]:
    """The user's own confirmed memories that speak of this person."""
    if profile.is_self:
        return []
    is_subject = col(Memory.subject_label) == fact_hashes.subject_label(tx, profile.name)
    query = select(Memory).where(
        is_subject | col(Memory.id).in_(entities.naming(tx, profile.name)),
        col(Memory.profile_id).is_(None),
        col(Memory.confirmed),
        is_current(),
    )
    return list(tx.exec(query.order_by(col(Memory.id))))


def fears_of(tx: Tx, profile: Profile) -> list[Memory]:
    filed = select(Memory).where(Memory.profile_id == profile.id, Memory.kind == "fear")
    told = [each for each in told_in_chat(tx, profile) if _is_fear(each, profile)]
    return [*tx.exec(filed.order_by(col(Memory.id))), *told]


def avoided(profile: Profile, fears: Sequence[Memory], more: Sequence[str] = ()) -> Avoided:
    return Avoided([*more, *(text for fear in fears for text in _texts(fear))], profile.name)


def learn_names(app: App, user_id: int, profile_id: UUID, language: Language) -> None:
    """Ask the model, once, what a rare fear is called in the story's language."""
    with app.transaction(user_id) as tx:
        fears = fears_of(tx, tx.need(Profile, profile_id))
    if not (foreign := [each for each in fears if not is_known_in(language, _texts(each))]):
        return
    instructions = (
        "Each line is something that frightens a child. For each, give the few words in "
        f"{LANGUAGE_NAMES[language]} by which a story would name that thing."
    )
    listed = fence("\n".join(f"{n}. {each.content}" for n, each in enumerate(foreign, 1)))
    answer = ask_for(Purpose(app, user_id, FEATURE), Translations, instructions, listed)
    words = {each.number: each.words[:10] for each in answer.translations}
    with app.transaction(user_id) as tx:
        for number, fear in enumerate(foreign, 1):
            now = tx.get(Memory, fear.id)
            if now and now.content == fear.content and words.get(number):
                feedback.mark(tx, now.id, [*(now.keywords or []), *words[number]], None)


def _texts(fear: Memory) -> list[str]:
    return [fear.content, *(fear.keywords or [])]


def _is_fear(memory: Memory, profile: Profile) -> bool:
    """Of this person, and not outgrown: "Mia is no longer afraid of dogs" is none."""
    name = profiles.pattern_of(profile.name).search(memory.content)
    if fear := FEARS.search(memory.content, name.end() if name else 0):
        return not wording.is_negated(memory.content[: fear.start()])
    upsets = "scare" in memory.content or "frighten" in memory.content or "吓" in memory.content
    return memory.standing == "avoid" or (upsets and not wording.is_negated(memory.content))
