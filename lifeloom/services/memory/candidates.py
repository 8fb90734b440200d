"""A fact as a model or the user proposes it, before it is checked and stored."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any
from uuid import UUID

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, WrapValidator

from lifeloom.core.clock import Day
from lifeloom.services.llm.structured import DROP_INVALID, LOWER_CASE, Text
from lifeloom.services.memory.models import Category, Emotion, EntityKind, Kind, Standing

MAX_CHARACTERS = 1000
Content = Annotated[str, Field(min_length=1, max_length=MAX_CHARACTERS)]
Name = Annotated[str, Field(min_length=1, max_length=200)]
Share = Annotated[float, Field(ge=0, le=1)]


def _or(default: object) -> WrapValidator:
    """A model's slip in a minor field does not cost the fact."""

    def lenient(value: Any, validate: Callable[[Any], Any]) -> Any:
        try:
            return validate(value)
        except ValidationError:
            return default

    return WrapValidator(lenient)


def _british(kind: object) -> object:
    return "organisation" if kind in ("organization", "company") else kind


class _Proposed(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True, coerce_numbers_to_str=True)


class Named(_Proposed):
    name: Name
    type: Annotated[EntityKind, BeforeValidator(_british), LOWER_CASE] = "person"
    aliases: Annotated[list[Name], DROP_INVALID] = Field(
        default=[], description="other names, phones, emails"
    )


class Candidate(_Proposed):
    content: Content = Field(description="one sentence that stands alone, with absolute dates")
    quote: str = Field(min_length=1, description="copied exactly from the source")
    category: Annotated[Category, LOWER_CASE, _or("fact")] = "fact"
    subject: Text = Field(default="", description="'user', or who it is about, as in content")
    attribute: Text = Field(default="", description="in English: employer, address, allergy...")
    value: Text = Field(default="", description="short, in English")
    importance: Annotated[Share, _or(0.5)] = 0.5
    confidence: Annotated[Share, _or(0.8)] = 0.8
    short_term: Annotated[bool, _or(False)] = False
    date: Annotated[Day | None, _or(None)] = Field(default=None, description="YYYY-MM-DD")
    standing: Annotated[Standing | None, LOWER_CASE, _or(None)] = Field(
        default=None, description="only if every answer must heed it, as an allergy"
    )
    entities: Annotated[list[Named], DROP_INVALID] = []


@dataclass(frozen=True)
class Filing:
    """Whose a memory is, and how it is marked. No model chooses this."""

    profile_id: UUID | None = None
    kind: Kind | None = None
    emotion: Emotion | None = None
    keywords: list[str] | None = None


UNFILED = Filing()
