"""Tags, such as a trip's name. Their case does not matter."""

import re
from collections.abc import Iterable
from typing import Annotated

from pydantic import BeforeValidator, Field, StringConstraints

MAX_TAGS = 20


def listed(value: object) -> object:
    """A form or a model may give one text with commas in place of a list."""
    if not isinstance(value, str):
        return value
    return [each for each in map(str.strip, re.split("[,，、]", value)) if each]


def _bare(tag: object) -> object:
    return " ".join(tag.strip().lstrip("#").split()) if isinstance(tag, str) else tag


Tag = Annotated[
    str,
    StringConstraints(min_length=1, max_length=40, pattern=r"^[^,，、\p{Cc}]*$"),
    BeforeValidator(_bare),
]
Tags = Annotated[list[Tag], Field(max_length=MAX_TAGS), BeforeValidator(listed)]


def retagged(tags: Iterable[str], added: Iterable[str], removed: Iterable[str]) -> list[str]:
    """Each once, as it was first spelt."""
    found, unwanted = dict[str, str](), set(map(str.casefold, removed))
    for tag in (*tags, *added):
        found.setdefault(tag.casefold(), tag)
    return [tag for key, tag in found.items() if key not in unwanted]
