"""Saved instructions, chosen for one message."""

from typing import ClassVar

from pydantic import BaseModel, ConfigDict, Field

from lifeloom.core.accounts import preferences
from lifeloom.core.app import Tx
from lifeloom.core.errors import NotFoundError
from lifeloom.core.language import marked


class Skill(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True)

    name: str = Field(min_length=1, max_length=60)
    instructions: str = Field(min_length=1, max_length=8000)
    built_in: bool = False


class _Saved(preferences.Preferences):
    group: ClassVar[str] = "skills"

    skills: list[Skill] = Field(default=[], max_length=200)


_BUILT_IN = {
    marked("Recap"): marked(
        "Look at the recent items. Group them by topic, most important first, and end with "
        "whatever needs action."
    ),
    marked("Dig deeper"): marked(
        "Search with several wordings, in English and Chinese, and read the best sources in full. "
        "Say what is established, what conflicts and what is missing."
    ),
    marked("Plan"): marked(
        "Turn the request into concrete steps with dates, using what is stored. Offer to add them "
        "as to-dos."
    ),
    marked("Draft a reply"): marked(
        "Find the message in question and draft a reply in its language and tone. Show the draft; "
        "propose sending it only if asked."
    ),
}
BUILT_IN = [Skill(name=name, instructions=text, built_in=True) for name, text in _BUILT_IN.items()]


def list_skills(tx: Tx) -> list[Skill]:
    """One of the user's own replaces a built-in skill of the same name."""
    skills = [*BUILT_IN, *preferences.load(tx, _Saved).skills]
    return list({skill.name.casefold(): skill for skill in skills}.values())


def find_skill(tx: Tx, name: str) -> Skill:
    for skill in list_skills(tx):
        if skill.name.casefold() == name.casefold():
            return skill
    raise NotFoundError("There is no skill called $name. Choose one from the list.", name=name)


def save_skill(tx: Tx, skill: Skill) -> None:
    own = skill.model_copy(update={"built_in": False})
    preferences.change(tx, _Saved, {"skills": [*_others(tx, skill.name), own]})


def delete_skill(tx: Tx, name: str) -> None:
    preferences.change(tx, _Saved, {"skills": _others(tx, find_skill(tx, name).name)})


def _others(tx: Tx, name: str) -> list[Skill]:
    preferences.lock(tx)
    return [s for s in preferences.load(tx, _Saved).skills if s.name.casefold() != name.casefold()]
