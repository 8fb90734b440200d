"""Merges a subject's old, weak memories into a few impressions. The originals stay behind them."""

from datetime import timedelta
from typing import Any

from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement
from sqlmodel import col, func, select

from lifeloom.core import clock
from lifeloom.core.app import App, Tx
from lifeloom.services.events.models import Event
from lifeloom.services.llm.availability import can_call
from lifeloom.services.llm.client import Purpose
from lifeloom.services.llm.prompts import fence
from lifeloom.services.llm.structured import ask_for
from lifeloom.services.memory import fact_hashes, indexing, learning
from lifeloom.services.memory.candidates import MAX_CHARACTERS
from lifeloom.services.memory.models import Evidence, Memory, evidence_of
from lifeloom.services.memory.views import is_current

CROWDED = 100
UNUSED_FOR = timedelta(days=21)  # by then a memory has under a quarter of its weight
IMPORTANT = 0.7
# A profile gains a memory with every story, so its merging does not wait for weeks of disuse.
SPARED_LATEST, REINFORCED = 20, 0.8
GROUP = range(5, 31)  # the size of a group that is worth merging, and fits one impression
MAX_MERGES = 10  # in one run
INSTRUCTIONS = (
    "Sum up these old memories about one person in at most three sentences, in their language. "
    "Keep what recurs, and add nothing."
)

FOR_STORIES = (
    "These are made-up stories that one child has heard. In at most three sentences, in their "
    "language, say which characters, places and themes recur. Add nothing."
)


class Impression(BaseModel):
    impression: str = Field(min_length=1, max_length=MAX_CHARACTERS)


def merge_crowded_subjects(app: App, user_id: int) -> None:
    for _ in range(MAX_MERGES):
        with app.transaction(user_id) as tx:
            group = _next_group(tx)
            if not (group and can_call(tx)):
                return
            evidence = evidence_of(tx, [memory.id for memory in group])
        purpose = Purpose(app, user_id, "memory", [each.event_id for each in evidence])
        listed = fence("\n".join(f"- {memory.content}" for memory in group))
        instructions = FOR_STORIES if group[0].kind == "story" else INSTRUCTIONS
        content = ask_for(purpose, Impression, instructions, listed).impression
        with app.transaction(user_id) as tx:
            _merge(tx, group, content)


def _next_group(tx: Tx) -> list[Memory]:
    """Of one subject and category. On a day with no new event, no model call is spent."""
    if not tx.exec(
        select(Event.id).where(Event.created_at > clock.now() - timedelta(days=1)).limit(1)
    ).first():
        return []
    shown = is_current(), col(Memory.merged_into).is_(None)
    crowded = (
        select(Memory.subject_label)
        .where(*shown)
        .group_by(col(Memory.subject_label))
        .having(func.count() > CROWDED)
    )
    impressions = select(Memory.merged_into).where(col(Memory.merged_into).is_not(None))
    weak: tuple[Any, ...] = (
        *shown,
        col(Memory.subject_label).in_(crowded.correlate(None)),
        col(Memory.id).not_in(impressions.correlate(None)),
        _is_dispensable(),
        func.coalesce(Memory.kind, "story") == "story",
        *(col(each).is_(None) for each in (Memory.standing, Memory.slot, Memory.expires_at)),
    )
    kinds = col(Memory.subject_label), col(Memory.category), col(Memory.kind)
    largest = tx.exec(
        select(*kinds)
        .where(*weak)
        .group_by(*kinds)
        .having(func.count() >= GROUP.start)
        .order_by(func.count().desc())
    ).first()
    if largest is None:
        return []
    members = select(Memory).where(*weak, *(a == b for a, b in zip(kinds, largest, strict=True)))
    return list(tx.exec(members.order_by(col(Memory.used_at)).limit(GROUP[-1])))


def _is_dispensable() -> ColumnElement[bool]:
    age = func.row_number().over(
        partition_by=col(Memory.profile_id), order_by=col(Memory.used_at).desc()
    )
    aged = select(Memory.id, age.label("age")).where(col(Memory.profile_id).is_not(None)).subquery()
    is_older = col(Memory.id).in_(select(aged.c.id).where(aged.c.age > SPARED_LATEST))
    is_unused = col(Memory.used_at) < clock.now() - UNUSED_FOR
    importance = col(Memory.importance)
    return (is_unused & (importance < IMPORTANT)) | (is_older & (importance < REINFORCED))


def _merge(tx: Tx, group: list[Memory], content: str) -> None:
    [vector] = indexing.vectors_if_ready(tx, [content])
    tx.lock_events()
    ids = [memory.id for memory in group]
    originals = tx.exec(
        select(Memory).where(col(Memory.id).in_(ids), col(Memory.merged_into).is_(None))
    ).all()
    if {(m.id, m.content) for m in originals} != {(m.id, m.content) for m in group}:
        return  # one was changed meanwhile
    impression = Memory(
        **group[0].model_dump(
            include={"user_id", "category", "subject_label", "stated_at", "profile_id", "kind"}
        ),
        content=content,
        importance=max(memory.importance for memory in group),
        wording=fact_hashes.filed_wording(tx, group[0], content),
        used_at=clock.now(),
    )
    learning.add_memory(tx, impression, vector)
    # The model's summary is nobody's word, so it is as unconfirmed as outside text.
    for each in {each.event_id: each for each in evidence_of(tx, ids)}.values():
        fields = each.model_dump(exclude={"id", "memory_id", "confirmed", "confidence"})
        confidence = min(each.confidence, learning.UNCONFIRMED_CONFIDENCE)
        tx.add(Evidence(**fields, memory_id=impression.id, confirmed=False, confidence=confidence))
    for original in originals:
        original.merged_into = impression.id
