"""Strikes a deleted fact or item out of the conversations and notes that repeat it.

Each reply records the events that its model was shown, so only conversations that met the thing
are read. The user's own words are touched only where they told it, or asked to forget it.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import cast
from uuid import UUID

from pydantic import BaseModel
from sqlmodel import col, select

from lifeloom.core.app import Tx
from lifeloom.core.rows import by_id
from lifeloom.core.tables import existing_rows
from lifeloom.services.chat import conversations
from lifeloom.services.chat.models import ChatMessage, Conversation
from lifeloom.services.events import stream
from lifeloom.services.events.models import Event, Upload
from lifeloom.services.feed import notes
from lifeloom.services.feed.models import Note
from lifeloom.services.gateway.approvals import UNSETTLED
from lifeloom.services.gateway.models import Approval, AuditEntry
from lifeloom.services.gateway.tool import Level
from lifeloom.services.hooks import AfterReply, BeforeDeletion
from lifeloom.services.memory import fact_hashes, traces, wording
from lifeloom.services.memory.candidates import MAX_CHARACTERS
from lifeloom.services.memory.models import Evidence, Memory
from lifeloom.services.memory.traces import Trace
from lifeloom.services.search.index import record
from lifeloom.services.search.terms import overlap

FORGET_TOOL = "forget"
NOTES_SOURCE = "memory"  # of the notes that stand behind what the user adds or corrects by hand
_SHOWN = """
    SELECT source, conversation_id, min(created_at) FROM messages, unnest(source_ids) source
    WHERE source IN (SELECT unnest(%s::uuid[])) GROUP BY 1, 2 ORDER BY 3 DESC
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
                if _is_message(event):
                    fact.thread_of[event.id] = UUID(event.thread)
                    fact.message_of[event.id] = UUID(event.external_id)
        return fact


def _is_message(event: Event) -> bool:
    return event.own_words and event.source == conversations.SOURCE


def erase_fact(
    tx: Tx, fact: Fact, *, asked_in: UUID | None = None, correction: str = ""
) -> list[Rewrite]:
    """Once it is gone or corrected. `asked_in` is the message that asked to forget it."""
    tx.flush()
    trace = _trace_of(tx, fact, correction)
    writers = tx.sql(
        "SELECT conversation_id FROM audit_entries WHERE about <> '{}' AND about && %s::uuid[]",
        [fact.memory_id, *fact.quotes],
    )
    own = {*fact.thread_of.values(), *filter(None, writers.scalars())}
    if asked_in:
        own.add(tx.need(ChatMessage, asked_in).conversation_id)
    shown = _shown(tx, list(fact.quotes)) if fact.quotes else []
    since = {conversation_id: moment for _, conversation_id, moment in shown}
    sources = {message: event for event, message in fact.message_of.items()}
    bare, rewrites = _bare_sources(tx, list(fact.quotes)), []
    for conversation_id in sorted(own | since.keys()):
        is_own = conversation_id in own
        for message in _messages(tx, conversation_id, None if is_own else since[conversation_id]):
            if message.role != "user":
                is_close = is_own or any(_cites(message, each) for each in fact.quotes)
                number = next(filter(None, (_cites(message, each) for each in bare)), None)
                text = trace.without_sentences(message.content, closely=is_close, number=number)
                _drop_working(tx, message, trace, fact.quotes, closely=is_close)
            elif event_id := sources.get(message.id):
                text = _without_quote(tx, message.content, fact, event_id, correction)
            else:
                text = trace.without_words(message.content, closely=True) if is_own else ""
            if text and text != message.content:
                names = {"conversation_id": conversation_id, "message_id": message.id}
                rewrites.append(Rewrite(**names, before=message.content, after=text))
                _rewrite(tx, message, text)
        _scrub_records(tx, conversation_id, trace, closely=is_own)
    stream.delete_events(tx, bare)
    _scrub_notes(tx, trace, fact)
    return rewrites


def undo(tx: Tx, rewrites: Iterable[Rewrite]) -> None:
    """A message that has lost more since then stays as it is."""
    for each in rewrites:
        if (message := tx.get(ChatMessage, each.message_id)) and message.content == each.after:
            _rewrite(tx, message, each.before)


def _catch_up(tx: Tx, reply_id: UUID) -> None:
    """A reply loses what was deleted while it was being written."""
    reply = tx.need(ChatMessage, reply_id)
    writes = by_id(tx, AuditEntry, reply.action_ids).values()
    if forgotten := [
        e.undo["memory"]["content"] for e in writes if e.tool == FORGET_TOOL and e.undo
    ]:
        trace = Trace.of_fact(forgotten, _remembered_terms(tx))
        reply.content = trace.without_words(reply.content, closely=True)
        _drop_working(tx, reply, trace, (), closely=True)
        _scrub_records(tx, reply.conversation_id, trace, closely=True)
    elif not writes and (cited := [each for each in reply.source_ids if _cites(reply, each)]):
        for event_id in set(cited) - set(tx.exec(select(Event.id).where(col(Event.id).in_(cited)))):
            number = _cites(reply, event_id)
            reply.content = Trace.of_text("").without_sentences(
                reply.content, closely=False, number=number
            )


def _erase_events(tx: Tx, event_ids: Sequence[UUID]) -> None:
    told = select(Evidence, Memory).where(
        col(Evidence.event_id).in_(event_ids),
        col(Evidence.confirmed),
        Evidence.memory_id == Memory.id,
        Evidence.event_id == Event.id,
        col(Event.own_words),
    )
    facts = [
        (evidence, Fact.of(tx, memory, [evidence])) for evidence, memory in tx.exec(told).all()
    ]
    for event_id, conversation_id, since in _shown(tx, event_ids):
        event = tx.need(Event, event_id)
        if event.own_words and event.source == NOTES_SOURCE:
            continue  # it is only its fact
        if _is_message(event) and existing_rows(tx.driver(), [UUID(event.external_id)]):
            continue  # the message stays, and loses only its facts
        learnt = select(Memory.content).where(
            Memory.id == Evidence.memory_id, Evidence.event_id == event_id
        )
        parts = [event.title, event.author or "", event.summary, event.text, *tx.exec(learnt)]
        _erase_from_replies(tx, conversation_id, since, event, Trace.of_text("\n".join(parts)))
    for evidence, _ in facts:
        tx.delete(evidence)
    tx.flush()
    for evidence, fact in facts:
        fact_hashes.bury(tx, [evidence.origin])
        erase_fact(tx, fact)


def _erase_from_replies(
    tx: Tx, conversation_id: UUID, since: datetime, event: Event, trace: Trace
) -> None:
    messages = _messages(tx, conversation_id, None)
    attaching = {each.id: each for each in messages if event.upload_id in each.upload_ids}
    for reply in (m for m in messages if m.role == "assistant" and m.created_at >= since):
        number = _cites(reply, event.id)
        closely = number is not None or reply.answers in attaching
        reply.content = trace.without_sentences(reply.content, closely=closely, number=number)
        _drop_working(tx, reply, trace, [event.id], closely=closely)
    if not all(each.content for each in attaching.values()):  # it may be named after the file
        conversation = tx.need(Conversation, conversation_id)
        filename = tx.need(Upload, cast(UUID, event.upload_id)).filename
        conversation.title = conversation.title.replace(filename, traces.STRUCK)
    searches = select(AuditEntry).where(
        AuditEntry.conversation_id == conversation_id, AuditEntry.level == Level.READ
    )
    for entry in tx.exec(searches).all():
        entry.arguments = trace.scrubbed(entry.arguments, closely=False)
    tx.announce(conversations.TOPIC)


def _shown(tx: Tx, event_ids: Sequence[UUID]) -> list[tuple[UUID, UUID, datetime]]:
    """Each event, with each conversation that was shown it and when it first was, latest first."""
    return list(tx.sql(_SHOWN, list(event_ids)))


def _messages(tx: Tx, conversation_id: UUID, since: datetime | None) -> Sequence[ChatMessage]:
    query = select(ChatMessage).where(ChatMessage.conversation_id == conversation_id)
    return tx.exec(query.where(ChatMessage.created_at >= since) if since else query).all()


def _cites(message: ChatMessage, event_id: UUID) -> int | None:
    """The number under which it does."""
    cited = {c["event_id"]: c["number"] for c in message.citations or [] if c.get("cited")}
    return cited.get(str(event_id))


def _remembered_terms(tx: Tx, *conditions: bool) -> set[str]:
    return traces.terms_of("\n".join(tx.exec(select(Memory.content).where(*conditions))))


def _trace_of(tx: Tx, fact: Fact, correction: str, *among: bool) -> Trace:
    wordings = [fact.content, *fact.quotes.values()]
    if correction and wording.is_negated(correction) != wording.is_negated(fact.content):
        return Trace.of_fact(wordings)  # the same words now say the opposite
    return Trace.of_fact(wordings, _remembered_terms(tx, *among) | traces.terms_of(correction))


def _without_quote(tx: Tx, text: str, fact: Fact, event_id: UUID, correction: str) -> str:
    """The quote goes whole, unless another fact rests on it too or the correction still says it."""
    beside = Evidence.event_id == event_id, Evidence.memory_id == Memory.id
    trace = _trace_of(tx, fact, correction, *beside)
    others = tx.exec(select(Evidence.quote).where(Evidence.event_id == event_id))
    quote, whole = fact.quotes[event_id], []
    start, end = _span(text, quote)
    is_shared = any(start < b and a < end for a, b in (_span(text, each) for each in others))
    if start < end and not is_shared and not (correction and not trace.is_in(quote, closely=True)):
        whole = [(start, end)]
    return trace.without_words(text, closely=True, also=whole)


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


def _drop_working(
    tx: Tx, reply: ChatMessage, trace: Trace, event_ids: Iterable[UUID], *, closely: bool
) -> None:
    """Its tool calls are not replayed, and a turn that waits does not go on from its old prompt."""
    if reply.steps != trace.scrubbed(reply.steps, closely=closely):
        reply.steps = None
    was_shown = closely or not set(event_ids).isdisjoint(reply.source_ids)
    if reply.approval_ids and was_shown and (question_id := reply.answers or reply.follows):
        conversations.drop_checkpoints(tx, question_id)


def _scrub_records(tx: Tx, conversation_id: UUID, trace: Trace, *, closely: bool) -> None:
    """A request that still waits is shown as it would be carried out."""
    if conversation := tx.get(Conversation, conversation_id):
        conversation.title = trace.without_words(conversation.title, closely=closely)
    entries = select(AuditEntry).where(AuditEntry.conversation_id == conversation_id)
    settled = select(Approval).where(
        Approval.conversation_id == conversation_id, col(Approval.status).not_in(UNSETTLED)
    )
    for rows, names in (
        (tx.exec(entries).all(), ("arguments", "detail")),
        (tx.exec(settled).all(), ("arguments", "preview", "outcome")),
    ):
        for row in rows:
            for name in names:
                setattr(row, name, trace.scrubbed(getattr(row, name), closely=closely))


def _bare_sources(tx: Tx, event_ids: Sequence[UUID]) -> Sequence[UUID]:
    """A message or a note is an event only for the sake of what rests on it."""
    bare = select(Event.id).where(
        col(Event.id).in_(event_ids),
        col(Event.source_label).in_(
            [stream.source_label(tx, each) for each in (conversations.SOURCE, NOTES_SOURCE)]
        ),
        ~select(Evidence.id).where(Evidence.event_id == Event.id).exists(),
    )
    return tx.exec(bare).all()


def _scrub_notes(tx: Tx, trace: Trace, fact: Fact) -> None:
    """The hourly run is shown memories, so any note that it wrote since may repeat one."""
    written = select(Note).where(
        col(Note.topic).is_not(None), Note.category != "digest", Note.updated_at >= fact.learnt_at
    )
    for note in tx.exec(written).all() if fact.quotes else ():
        if trace.is_in(note.title):
            tx.delete(note)
        elif trace.is_in("\n".join([note.summary, note.content, *(note.wordings or [])])):
            note.summary = trace.without_sentences(note.summary, closely=False)
            note.content = trace.without_sentences(note.content, closely=False)
            note.wordings = None
            notes.forget_pushes(tx, [note.id])
    tx.announce(notes.TOPIC)


HOOKS = BeforeDeletion(_erase_events), AfterReply(_catch_up)
