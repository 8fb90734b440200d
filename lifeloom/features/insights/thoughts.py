"""What the model is asked in an hourly run, and the shape of its answer."""

from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from lifeloom.services.llm.structured import DROP_INVALID, LOWER_CASE, Text
from lifeloom.services.pictures.findings import Dated

MAX_NOTES = 3
INSTRUCTIONS = f"""You look over what has newly come into a person's archive, and tell them only \
what matters: a deadline or commitment, a new interest, a pattern, or scattered things worth \
gathering. Most of the time nothing does, and empty lists are the best answer.
- Write at most {MAX_NOTES} notes, in $language. Give no general advice, and restate a single \
item only if the user must act on it soon, or it changes or cancels a plan of theirs.
- Read each item to its end. Put every date by which the user must do something in `dates`.
- In a note's content, put an item's number, such as [2], after each statement taken from it.
- If an earlier note covers the topic, write it again only when there is news or it is no longer \
true, and name it in `updates`. Leave dismissed topics alone.
- Resolve relative dates from the time of the item that holds them."""


def _known_category(category: object) -> object:
    return category if category in ("insight", "reminder", "report") else "note"


class _Thought(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True)


class NewNote(_Thought):
    category: Annotated[
        Literal["insight", "reminder", "report", "note"],
        BeforeValidator(_known_category),
        LOWER_CASE,
    ] = "note"
    topic: Text = Field(default="", description="two to four English words that name the matter")
    updates: Text = Field(default="", description="an earlier note, such as N2, or empty")
    title: str = Field(min_length=1, max_length=300)
    summary: Text = Field(default="", max_length=2000, description="one sentence")
    content: Text = Field(default="", max_length=20_000, description="Markdown")
    confidence: float = Field(default=0.5, ge=0, le=1)
    sources: Annotated[list[int], DROP_INVALID] = Field(default=[], description="item numbers")


class FoundDate(Dated):
    source: int


class Finished(_Thought):
    todo: str = Field(description="such as T2")
    source: int
    quote: str = Field(description="copied exactly from that item")


class Changed(Finished):
    when: Text = Field(default="", description="its new date or time; empty if it is called off")
    what: Text = Field(default="", description="its new title")


class Inference(_Thought):
    content: str = Field(min_length=1, max_length=1000, description="one sentence about the user")
    category: Annotated[Literal["interest", "habit", "preference", "project"], LOWER_CASE]
    source: int
    quote: str = Field(min_length=1, description="copied exactly from that item")


class Thoughts(_Thought):
    notes: Annotated[list[NewNote], DROP_INVALID]
    dates: Annotated[list[FoundDate], DROP_INVALID] = Field(
        default=[], description="the user's appointments and deadlines that are not yet to-dos"
    )
    finished: Annotated[list[Finished], DROP_INVALID] = Field(
        default=[], description="to-dos that a new item shows to be done"
    )
    changed: Annotated[list[Changed], DROP_INVALID] = Field(
        default=[], description="to-dos that a new item moves or calls off"
    )
    inferences: Annotated[list[Inference], DROP_INVALID] = Field(
        default=[], description="what your notes suggest about the user; usually none"
    )
