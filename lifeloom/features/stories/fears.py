"""Gathers everything that frightens a listener. There is no budget here: none is ever left out."""

import re
from collections.abc import Sequence
from typing import Annotated
from uuid import UUID

from pydantic import BaseModel
from sqlalchemy import ColumnElement
from sqlmodel import col, select

from lifeloom.core import once
from lifeloom.core.app import App, Tx
from lifeloom.core.language import LANGUAGE_NAMES, Language
from lifeloom.core.outbox import Task
from lifeloom.features.stories.avoided_words import FEARS, Avoided, is_known_in
from lifeloom.services.chat import statements
from lifeloom.services.chat.models import ChatMessage
from lifeloom.services.llm.client import Purpose
from lifeloom.services.llm.prompts import fence
from lifeloom.services.llm.structured import DROP_INVALID, ask_for
from lifeloom.services.memory import entities, fact_hashes, feedback, profiles, wording
from lifeloom.services.memory.candidates import Name
from lifeloom.services.memory.models import Memory, Profile
from lifeloom.services.memory.views import is_current

FEATURE = "stories"
MAX_NAMES = 40  # for one line, which may be a list
_CHILDREN = ("daughter", "son", "child", "children", "kid", "kids", "女儿", "儿子", "孩子", "宝宝")
_CLAUSE = re.compile(r"[,;.，；。]|\b(?:but|and)\b|但")
_INSTEAD = re.compile(r"\b(?:but|only|just|instead|rather) of\b|而是|，是")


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
    return _confirmed(tx, is_subject | col(Memory.id).in_(entities.naming(tx, profile.name)))


def fears_of(tx: Tx, profile: Profile) -> list[Memory]:
    filed = select(Memory).where(Memory.profile_id == profile.id, Memory.kind == "fear")
    told = {each.id: each for each in (*told_in_chat(tx, profile), *_of_any_child(tx, profile))}
    feared = (each for each in told.values() if _is_fear(each.content, profile, each.standing))
    return [*tx.exec(filed.order_by(col(Memory.id))), *feared]


def just_told(tx: Tx, profile: Profile) -> list[str]:
    """Fears in the user's messages that are yet to be learnt."""
    waiting = select(Task.subject).where(Task.kind == statements.TASK_KIND)
    said = tx.exec(select(ChatMessage.content).where(col(ChatMessage.id).in_(waiting)))
    who = "|".join(profiles.pattern_of(each).pattern for each in (profile.name, *_CHILDREN))
    stating = re.compile(
        rf"(?:{who})(?:(?:\W+[a-z]+){{0,3}} |[^\Wa-z]{{0,4}})(?:{FEARS.pattern})", re.I
    )
    return [
        sentence[found.start() :]
        for text in ([] if profile.is_self else said)
        for sentence in re.split(r"[.!?。！？\n]", text)
        if (found := stating.search(sentence)) and _is_fear(sentence[found.start() :], profile)
    ]


def _of_any_child(tx: Tx, profile: Profile) -> list[Memory]:
    """ "My daughter is afraid of dogs" names nobody, so it counts for every child."""
    labels = [] if profile.is_self else [fact_hashes.subject_label(tx, each) for each in _CHILDREN]
    found = _confirmed(tx, col(Memory.subject_label).in_(labels))
    return [each for each in found if not profiles.named_in(tx, each.content)]


def _confirmed(tx: Tx, where: ColumnElement[bool]) -> list[Memory]:
    query = select(Memory).where(
        where, col(Memory.profile_id).is_(None), col(Memory.confirmed), is_current()
    )
    return list(tx.exec(query.order_by(col(Memory.id))))


def avoided(profile: Profile, fears: Sequence[Memory], more: Sequence[str] = ()) -> Avoided:
    return Avoided([*more, *(text for fear in fears for text in _texts(fear))], profile.name)


def learn_names(app: App, user_id: int, profile_id: UUID, language: Language) -> None:
    """Ask the model, once, what a rare fear is called in the story's language."""
    with app.transaction(user_id) as tx:
        fears = fears_of(tx, tx.need(Profile, profile_id))
        foreign = [each for each in fears if _needs_names(tx, each, language)]
    if not foreign:
        return
    instructions = (
        "Each line is something that frightens a child. For each, give the few words in "
        f"{LANGUAGE_NAMES[language]} by which a story would name that thing, or each "
        "thing that it lists."
    )
    listed = fence("\n".join(f"{n}. {each.content}" for n, each in enumerate(foreign, 1)))
    answer = ask_for(Purpose(app, user_id, FEATURE), Translations, instructions, listed)
    words = {each.number: each.words[:MAX_NAMES] for each in answer.translations}
    with app.transaction(user_id) as tx:
        for number, fear in enumerate(foreign, 1):
            now = tx.get(Memory, fear.id)
            if now and now.content == fear.content and words.get(number):
                keywords = list(dict.fromkeys([*(now.keywords or []), *words[number]]))
                feedback.mark(tx, now.id, keywords, None)
                once.first_time(tx, _translated(now, language))


def _needs_names(tx: Tx, fear: Memory, language: Language) -> bool:
    """Keywords prove nothing: they may be those of what the fear said before it was corrected."""
    if is_known_in(language, fear.content):
        return False
    return not once.has_happened(tx, _translated(fear, language))


def _translated(fear: Memory, language: Language) -> str:
    return f"translated into {language}: {sorted(set(_texts(fear)))}"


def _texts(fear: Memory) -> list[str]:
    return [fear.content, *(fear.keywords or [])]


def _is_fear(text: str, profile: Profile, standing: str | None = None) -> bool:
    """Of this person, and not outgrown: "Mia is no longer afraid of dogs" is none.

    But "no longer of dogs, but of balloons" is one.
    """
    name = profiles.pattern_of(profile.name).search(text)
    if fears := list(FEARS.finditer(text, name.end() if name else 0)):
        clauses = (_CLAUSE.split(text[: each.start()])[-1] for each in fears)
        is_corrected = _INSTEAD.search(text, fears[0].end())
        return bool(is_corrected) or not all(map(wording.is_negated, clauses))
    upsets = "scare" in text or "frighten" in text or "吓" in text
    return standing == "avoid" or (upsets and not wording.is_negated(text))
