"""Erases a fact. The user's words are touched only where they told it, or asked to forget it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from uuid import UUID

from pydantic import BaseModel
from sqlmodel import col, select

from lifeloom.core.app import Tx
from lifeloom.services.chat import conversations
from lifeloom.services.chat.models import ChatMessage
from lifeloom.services.events import stream
from lifeloom.services.events.models import Event
from lifeloom.services.memory import wording
from lifeloom.services.memory.candidates import MAX_CHARACTERS
from lifeloom.services.memory.erasure import copies, traces
from lifeloom.services.memory.erasure.traces import Trace
from lifeloom.services.memory.models import Evidence, Memory
from lifeloom.services.search.index import record
from lifeloom.services.search.terms import overlap
from lifeloom.services.todos.models import Todo

NOTES_SOURCE = "memory"  # of the notes that stand behind what the user adds or corrects by hand

# A write whose reply was never stored has no question, and stands for its turn itself.
_WRITING_TURNS = """
    SELECT coalesce(m.answers, m.follows, a.id), a.conversation_id FROM audit_entries a
    LEFT JOIN messages m ON m.conversation_id = a.conversation_id AND a.id = ANY(m.action_ids)
    WHERE a.about <> '{}' AND a.about && %s::uuid[] AND a.conversation_id IS NOT NULL
"""


class Rewrite(BaseModel):
    conversation_id: UUID
    message_id: UUID
    before: str
    after: str


@dataclass(frozen=True)
class Fact:
    """A memory as it was before it was deleted or corrected."""

    memory_id: UUID
    content: str
    learnt_at: datetime
    quotes: dict[UUID, str]  # by event, where the user said it
    thread_of: dict[UUID, UUID] = field(default_factory=dict)  # a chat event's conversation
    message_of: dict[UUID, UUID] = field(default_factory=dict)

    @classmethod
    def of(cls, tx: Tx, memory: Memory, evidence: Iterable[Evidence]) -> "Fact":
        """What outside text or an inference gave is not the user's word, and its source stays."""
        fact = cls(memory.id, memory.content, memory.created_at, {})
        for each in evidence:
            if each.confirmed and (event := tx.need(Event, each.event_id)).own_words:
                fact.quotes[event.id] = each.quote
                if is_message(event):
                    fact.thread_of[event.id] = UUID(event.thread)
                    fact.message_of[event.id] = UUID(event.external_id)
        return fact


def is_message(event: Event) -> bool:
    return event.own_words and event.source == conversations.SOURCE


def erase_fact(
    tx: Tx, fact: Fact, *, asked_in: UUID | None = None, correction: str = ""
) -> list[Rewrite]:
    """Once it is gone or corrected. `asked_in` is the message that asked to forget it."""
    _drop_inferences(tx, fact)
    trace = _trace_of(tx, fact, correction)
    turns = _turns_about(tx, fact, asked_in)
    own = set(turns.values())
    shown = copies.shown(tx, list(fact.quotes)) if fact.quotes else []
    since = {conversation_id: moment for _, conversation_id, moment in shown}
    sources = {message: event for event, message in fact.message_of.items()}
    bare, rewrites = _bare_sources(tx, list(fact.quotes)), []
    for conversation_id in sorted(own | since.keys()):
        is_own = conversation_id in own
        for message in copies.messages_of(
            tx, conversation_id, None if is_own else since[conversation_id]
        ):
            is_about_it = (message.answers or message.follows or message.id) in turns
            if message.role != "user":
                text = _reply_without(tx, message, fact, trace, bare, is_about_it=is_about_it)
                is_close = is_own or text != message.content
                copies.drop_working(tx, message, trace, fact.quotes, closely=is_close)
            elif event_id := sources.get(message.id):
                text = _without_quote(tx, message.content, fact, event_id, correction)
            else:
                text = trace.without_words(message.content, closely=is_about_it) if is_own else ""
            if text and text != message.content:
                names = {"conversation_id": conversation_id, "message_id": message.id}
                rewrites.append(Rewrite(**names, before=message.content, after=text))
                _rewrite(tx, message, text)
        copies.scrub_records(tx, conversation_id, trace)
    stream.delete_events(tx, bare)
    if fact.quotes:
        copies.scrub_notes(tx, trace, fact.learnt_at, fact.quotes)
    return rewrites


def _turns_about(tx: Tx, fact: Fact, asked_in: UUID | None) -> dict[UUID, UUID]:
    """The user's messages that told it, changed it or asked to forget it, with their conversations.

    Only there does one everyday word give it away: a conversation goes on to other things.
    """
    turns = {fact.message_of[event]: thread for event, thread in fact.thread_of.items()}
    turns.update(tx.sql(_WRITING_TURNS, [fact.memory_id, *fact.quotes]).all())
    if asked_in:
        turns[asked_in] = tx.need(ChatMessage, asked_in).conversation_id
    return turns


def _reply_without(
    tx: Tx, reply: ChatMessage, fact: Fact, trace: Trace, bare: Sequence[UUID], *, is_about_it: bool
) -> str:
    cited = {each for each in reply.source_ids if copies.cited_as(reply, each)}
    is_close = is_about_it or not cited.isdisjoint(fact.quotes)
    if not is_close and trace.is_in(reply.content):
        trace = copies.sparing(tx, trace, cited)
    number = next(filter(None, (copies.cited_as(reply, each) for each in bare)), None)
    return trace.without_sentences(reply.content, closely=is_close, number=number)


def _drop_inferences(tx: Tx, fact: Fact) -> None:
    """What the hourly run made of the same words goes with them."""
    inferred = select(Evidence, Event.text).where(
        Evidence.event_id == Event.id, col(Event.id).in_(fact.quotes), ~col(Evidence.confirmed)
    )
    for evidence, text in tx.exec(inferred).all():
        if _overlap(text, evidence.quote, fact.quotes[evidence.event_id]):
            tx.delete(evidence)
    tx.flush()


def undo(tx: Tx, rewrites: Iterable[Rewrite]) -> None:
    """A message that has lost more since then stays as it is."""
    for each in rewrites:
        if (message := tx.get(ChatMessage, each.message_id)) and message.content == each.after:
            _rewrite(tx, message, each.before)


def remembered(tx: Tx, *conditions: bool) -> Sequence[str]:
    return tx.exec(select(Memory.content).where(*conditions)).all()


def _trace_of(tx: Tx, fact: Fact, correction: str, *among: bool) -> Trace:
    wordings = [fact.content, *fact.quotes.values()]
    if correction and wording.is_negated(correction) != wording.is_negated(fact.content):
        return Trace.of_fact(wordings)  # the same words now say the opposite
    return Trace.of_fact(wordings, [*remembered(tx, *among), correction])


def _without_quote(tx: Tx, text: str, fact: Fact, event_id: UUID, correction: str) -> str:
    """The quote goes whole, unless another fact rests on it too or the correction still says it."""
    beside = Evidence.event_id == event_id, Evidence.memory_id == Memory.id
    trace = _trace_of(tx, fact, correction, *beside)
    others = tx.exec(select(Evidence.quote).where(Evidence.event_id == event_id))
    quote = fact.quotes[event_id]
    is_shared = any(_overlap(text, quote, each) for each in others)
    is_still_said = bool(correction) and not trace.is_in(quote, closely=True)
    whole = [] if is_shared or is_still_said else [_span(text, quote)]
    return trace.without_words(text, closely=True, also=whole)


def _overlap(text: str, first: str, second: str) -> bool:
    (start, end), (other_start, other_end) = _span(text, first), _span(text, second)
    return start < other_end and other_start < end


def _span(text: str, quote: str) -> traces.Span:
    found = wording.find_quote(text, quote) or ""
    return (start := text.find(found)), start + len(found)


def _rewrite(tx: Tx, message: ChatMessage, text: str) -> None:
    """The event of a user's message follows it, and so do the quotes of its other facts."""
    conversations.rewrite(tx, message, text)
    draft = conversations.as_draft(message)
    if message.role == "user" and (event_id := stream.id_of(tx, draft)):
        record(tx, [draft], followed_up=False)
        for evidence in tx.exec(select(Evidence).where(Evidence.event_id == event_id)).all():
            if not wording.find_quote(text, quote := evidence.quote):
                nearest = max(traces.sentences(text), key=lambda each: overlap(each, quote))
                evidence.quote = nearest[:MAX_CHARACTERS]


def _bare_sources(tx: Tx, event_ids: Sequence[UUID]) -> Sequence[UUID]:
    """A message or a note is an event only for the sake of what rests on it."""
    bare = select(Event.id).where(
        col(Event.id).in_(event_ids),
        col(Event.source_label).in_(
            [stream.source_label(tx, each) for each in (conversations.SOURCE, NOTES_SOURCE)]
        ),
        ~select(Evidence.id).where(Evidence.event_id == Event.id).exists(),
        ~select(Todo.id).where(Todo.event_id == Event.id, Todo.state == "accepted").exists(),
    )
    return tx.exec(bare).all()
