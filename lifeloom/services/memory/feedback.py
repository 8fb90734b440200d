"""What the user does to memories: add, reinforce, correct, restore, delete and undo a deletion."""

from dataclasses import replace
from datetime import datetime
from typing import Literal
from uuid import UUID

from pydantic import BaseModel
from sqlmodel import col, delete, func, select, update

from lifeloom.core import clock
from lifeloom.core.accounts.users import today
from lifeloom.core.app import Tx
from lifeloom.core.columns import new_id
from lifeloom.core.errors import ConflictError, InvalidError
from lifeloom.services.chat import conversations
from lifeloom.services.chat.models import ChatMessage
from lifeloom.services.events import stream
from lifeloom.services.events.models import Event
from lifeloom.services.memory import (
    entities,
    fact_hashes,
    indexing,
    learning,
    profiles,
    wording,
)
from lifeloom.services.memory.candidates import UNFILED, Candidate, Filing, Named
from lifeloom.services.memory.erasure import facts as erasure
from lifeloom.services.memory.models import (
    Emotion,
    Evidence,
    Memory,
    Profile,
    evidence_of,
    fresh,
)
from lifeloom.services.review import queue
from lifeloom.services.search.index import record

SOURCE = erasure.NOTES_SOURCE
IMPORTANCE_STEP = 0.1


class Deleted(BaseModel):
    """What undoing a deletion needs."""

    memory: dict[str, object]
    evidence: list[dict[str, object]]
    notes: list[UUID]  # the notes that were deleted with it
    entities: list[Named]
    messages: dict[UUID, UUID] = {}  # for each chat event, its message
    rewrites: list[erasure.Rewrite] = []


def add(tx: Tx, fact: Candidate, filing: Filing = UNFILED) -> UUID:
    return state(tx, fact, filing)[0]


def state(tx: Tx, fact: Candidate, filing: Filing) -> tuple[UUID, UUID]:
    """Store what the user says. Returns the memory, and the note that stands behind it."""
    profile = tx.need(Profile, filing.profile_id) if filing.profile_id else None
    if filing.kind in ("character", "fear"):
        profile = profile or profiles.own(tx)
    elif profile and profile.is_self:
        profile = None
    filing = replace(filing, profile_id=profile.id if profile else None)
    if filing.kind == "fear" or (profile and fact.standing == "avoid"):
        filing = replace(filing, kind="fear", emotion=filing.emotion or "negative")
        fact = fact.model_copy(update={"standing": "avoid"})
    elif filing.kind == "milestone":
        fact = fact.model_copy(update={"date": fact.date or today(tx), "short_term": False})
    note = _note(tx, _checked(fact.content), clock.now(), filing.profile_id)
    [learnt] = learning.learn(tx, note, [fact], on_request=True, filing=filing)
    return learnt.memory_id, note.id


def mark(
    tx: Tx, memory_id: UUID, keywords: list[str] | None, emotion: Emotion | Literal[""] | None
) -> None:
    """Set whichever is given. An empty one is cleared."""
    memory = _locked(tx, memory_id)
    if emotion is not None:
        memory.emotion = emotion or None
    if keywords is not None:
        memory.keywords = keywords
        indexing.index(tx, memory, *indexing.vectors_if_ready(tx, [memory.content]))


def reinforce(tx: Tx, memory_id: UUID) -> None:
    """Confirms it, and gives it back its full weight."""
    memory = _locked(tx, memory_id)
    memory.used_at = clock.now()
    memory.importance = min(round(memory.importance + IMPORTANCE_STEP, 2), 1)
    if memory.expires_at:
        memory.expires_at = max(memory.expires_at, clock.now() + learning.SHORT_TERM)
    own = col(Evidence.memory_id) == memory_id
    tx.exec(update(Evidence).where(own).values(confirmed=True, confidence=1))
    queue.withdraw(tx, memory_id, learning.UNSURE)


def correct(tx: Tx, memory_id: UUID, content: str) -> None:
    """The new text rests on the user's word alone, and keeps its place in time."""
    [vector] = indexing.vectors_if_ready(tx, [_checked(content)])
    memory = _locked(tx, memory_id)
    if content != memory.content:
        earlier = evidence_of(tx, [memory_id])
        wrong = erasure.Fact.of(tx, memory, earlier)
        fact_hashes.bury(tx, _labels(tx, memory, earlier))
        entities.unlink_dropped(tx, memory_id, memory.content, content)
        memory.claim = memory.value_label = memory.keywords = None
        learning.reword(tx, memory, content, vector)
        fact_hashes.lift(tx, [memory.wording])
        note = _note(tx, content, clock.now(), memory.profile_id)
        learning.add_evidence(tx, memory_id, note, content, 1, memory.stated_at)
        tx.exec(delete(Evidence).where(col(Evidence.id).in_([each.id for each in earlier])))
        tx.sql("SELECT erase_copies(%s::uuid[])", [memory_id])
        erasure.erase_fact(tx, wrong, correction=content)
    reinforce(tx, memory_id)


def restore(tx: Tx, memory_id: UUID) -> None:
    """Undo a supersession: it holds beside today's values, until a newer one arrives."""
    memory = _locked(tx, memory_id)
    if not memory.superseded_by:
        raise ConflictError("Nothing has replaced that memory, so there is nothing to undo.")
    newest = select(func.max(Memory.stated_at)).where(Memory.slot == memory.slot)
    memory.kept_until, memory.superseded_by = tx.exec(newest).one(), None
    reinforce(tx, memory_id)


def forget(tx: Tx, memory_id: UUID, asked_in: UUID | None = None) -> Deleted:
    """`asked_in` is the chat message that asks for it."""
    memory, evidence = _locked(tx, memory_id), evidence_of(tx, [memory_id])
    row = memory.model_dump(mode="json", exclude={"merged_into"})
    named = entities.named_in(tx, memory_id)
    rows = [each.model_dump(mode="json") for each in evidence]
    fact_hashes.bury(tx, _labels(tx, memory, evidence))
    fact = erasure.Fact.of(tx, memory, evidence)
    tx.exec(delete(Memory).where(col(Memory.id) == memory_id))
    rewrites = erasure.erase_fact(tx, fact, asked_in=asked_in)
    notes = [each for each in fact.quotes.keys() - fact.message_of if not tx.get(Event, each)]
    return Deleted(
        memory=row,
        evidence=rows,
        notes=notes,
        entities=named,
        messages=fact.message_of,
        rewrites=rewrites,
    )


def bring_back(tx: Tx, deleted: Deleted) -> None:
    memory = Memory.model_validate(deleted.memory)
    [vector] = indexing.vectors_if_ready(tx, [memory.content])
    tx.lock_events()
    if memory.profile_id:
        tx.need(Profile, memory.profile_id)
    if tx.exec(select(Memory.id).where(Memory.wording == memory.wording)).first():
        return  # the user has added it again
    evidence = [Evidence.model_validate(row) for row in deleted.evidence]
    fact_hashes.lift(tx, _labels(tx, memory, evidence))
    erasure.undo(tx, deleted.rewrites)
    for each in evidence:
        message_id = deleted.messages.get(each.event_id)
        message = tx.get(ChatMessage, message_id) if message_id else None
        if message and wording.find_quote(message.content, each.quote):
            draft = replace(conversations.as_draft(message), id=each.event_id)
            [each.event_id] = record(tx, [draft]).ids
        elif message or each.event_id in deleted.notes:
            each.event_id = _note(tx, each.quote, each.stated_at, memory.profile_id).id
    sources = {e.event_id: tx.get(Event, e.event_id, populate_existing=True) for e in evidence}
    valid = [
        each
        for each in evidence
        if (event := sources[each.event_id]) and wording.find_quote(event.text, each.quote)
    ]
    if not valid:
        raise ConflictError("The source of that memory is gone. Add the memory again instead.")
    learning.add_memory(tx, memory, vector)
    tx.add_all(valid)
    for named in deleted.entities:
        entities.link(tx, memory.id, named)


def withdraw_evidence(tx: Tx, memory_id: UUID, event_id: UUID) -> None:
    """A memory with no other evidence goes too, and what it replaced holds again.

    It may be learnt again from another event.
    """
    tx.lock_events()
    for each in evidence_of(tx, [memory_id]):
        if each.event_id == event_id:
            memory = tx.need(Memory, memory_id)
            fact = erasure.Fact.of(tx, memory, [each])
            replaced = tx.exec(select(Memory).where(Memory.superseded_by == memory_id)).all()
            fact_hashes.bury(tx, [each.origin])
            tx.delete(each)
            erasure.erase_fact(tx, fact)
            for older in replaced:
                learning.reconsider(tx, older.id)
    tx.announce(learning.TOPIC)


def _checked(content: str) -> str:
    if not wording.find_quote(content, content):
        raise InvalidError("A memory needs some words. Write it as a sentence.")
    return content


def _locked(tx: Tx, memory_id: UUID) -> Memory:
    tx.lock_events()
    tx.announce(learning.TOPIC)
    return fresh(tx, tx.need(Memory, memory_id).id)


def _labels(tx: Tx, memory: Memory, evidence: list[Evidence]) -> fact_hashes.Labels:
    quotes = [fact_hashes.quote_label(tx, each.origin, each.quote) for each in evidence]
    # Outside text stays, and a second reading could give the fact in other words.
    sources = [each.origin for each in evidence if not each.confirmed]
    return [memory.wording, memory.claim, *quotes, *sources]


def _note(tx: Tx, text: str, moment: datetime, profile_id: UUID | None) -> Event:
    if profile_id:
        return profiles.add_event(tx, profile_id, SOURCE, profiles.NOTE_KIND, text, moment)
    draft = stream.Draft(
        source=SOURCE,
        external_id=str(new_id()),
        kind="note",
        text=text,
        occurred_at=moment,
        own_words=True,
    )
    return tx.need(Event, record(tx, [draft]).ids[0])
