"""Memories, and the people, organisations and places in them."""

import re
from typing import Annotated, Literal
from uuid import UUID

from fastapi import Depends, Query
from pydantic import BeforeValidator, Field

from api.routing import FullTx, ReaderTx, Router
from api.v1.common import Paged, Trimmed
from lifeloom.core.clock import Day
from lifeloom.core.paging import Page
from lifeloom.services.memory import feedback, views
from lifeloom.services.memory.candidates import Candidate, Content, Filing, Name, Named, Share
from lifeloom.services.memory.models import Category, Emotion, EntityKind, Kind, Standing
from lifeloom.services.memory.views import EntityView, Filter, MemoryView
from lifeloom.services.review.queue import required

router = Router(tags=["memory"])


def _listed(given: object) -> object:
    """A form gives them in one text."""
    if isinstance(given, str):
        return [each for each in re.split("[,，、;；]", given) if each.strip()]
    return given


Keywords = Annotated[list[Name], Field(max_length=50), BeforeValidator(_listed)]


class NewMemory(Trimmed):
    content: Content
    category: Category = "fact"
    subject: Name | None = Field(default=None, description="By default, the user.")
    attribute: Name | None = None
    value: Name | None = None
    importance: Share = 0.7
    short_term: bool = False
    date: Day | None = None
    standing: Standing | None = None
    entities: list[Named] = Field(default=[], max_length=20)
    profile_id: UUID | None = Field(default=None, description="By default, the user's own.")
    kind: Literal["character", "fear", "milestone"] | None = None
    emotion: Emotion | None = None
    keywords: Keywords | None = None


class Feedback(Trimmed):
    action: Literal["delete", "reinforce", "correct"]
    content: Content | None = Field(default=None, description="The new text, to correct it.")
    emotion: Emotion | Literal[""] | None = Field(default=None, description="Empty clears it.")
    keywords: Keywords | None = Field(default=None, description="A new text drops the old ones.")


async def _filter(
    q: Annotated[str, Query(max_length=1000)] = "",
    category: Category | Literal[""] = "",
    event_id: UUID | None = None,
    entity_id: UUID | None = None,
    history: bool = False,
    merged_into: UUID | None = None,
    profile_id: UUID | None = None,
    kind: Kind | None = None,
) -> Filter:
    return Filter(q, category or None, event_id, entity_id, history, merged_into, profile_id, kind)


Filtered = Annotated[Filter, Depends(_filter)]


@router.get("/memories")
def list_memories(tx: ReaderTx, wanted: Filtered, paging: Paged) -> Page[MemoryView]:
    """Current memories: the newest first or, with `q`, the most relevant."""
    return views.list_memories(tx, wanted, paging)


@router.post("/memories", status_code=201)
def add_memory(tx: FullTx, body: NewMemory) -> MemoryView:
    """A fact that is known already gains evidence and keeps its id."""
    fact = Candidate(**body.model_dump(), quote=body.content, confidence=1)
    filing = Filing(body.profile_id, body.kind, body.emotion, body.keywords)
    return views.view_memory(tx, feedback.add(tx, fact, filing))


@router.get("/memories/{memory_id}")
def get_memory(tx: ReaderTx, memory_id: UUID) -> MemoryView:
    return views.view_memory(tx, memory_id)


@router.post("/memories/{memory_id}/feedback")
def give_feedback(tx: FullTx, memory_id: UUID, body: Feedback) -> MemoryView:
    """Answers with the memory as it now is or, for `delete`, as it last was."""
    if body.action == "reinforce":
        feedback.reinforce(tx, memory_id)
    elif body.action == "correct":
        if body.content or (body.keywords is None and body.emotion is None):
            feedback.correct(tx, memory_id, required(body.content))
        feedback.mark(tx, memory_id, body.keywords, body.emotion)
    view = views.view_memory(tx, memory_id)
    if body.action == "delete":
        feedback.forget(tx, memory_id)
    return view


@router.get("/memories/{memory_id}/history")
def get_history(tx: ReaderTx, memory_id: UUID) -> Page[MemoryView]:
    """Every value of the same subject and attribute, newest first."""
    return Page(views.history_of(tx, memory_id))


@router.post("/memories/{memory_id}/restore")
def restore_memory(tx: FullTx, memory_id: UUID) -> MemoryView:
    """Undo a supersession. The newer value stays too; delete it if it is wrong."""
    feedback.restore(tx, memory_id)
    return views.view_memory(tx, memory_id)


@router.get("/entities")
def list_entities(
    tx: ReaderTx, paging: Paged, kind: EntityKind | None = None, q: str = ""
) -> Page[EntityView]:
    """`q` is a name or an address, or a part of one."""
    return views.list_entities(tx, paging, kind, q)


@router.get("/entities/{entity_id}")
def get_entity(tx: ReaderTx, entity_id: UUID) -> EntityView:
    """`GET /memories?entity_id=` lists what is known about it."""
    return views.view_entity(tx, entity_id)
