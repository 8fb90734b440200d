"""The places that may repeat a deleted thing: replies, their working, records and notes."""

from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from uuid import UUID

from sqlmodel import col, select

from lifeloom.core.app import Tx
from lifeloom.services.chat import conversations
from lifeloom.services.chat.models import ChatMessage, Conversation
from lifeloom.services.events.models import Event
from lifeloom.services.feed import notes
from lifeloom.services.feed.models import Note, NoteSource
from lifeloom.services.gateway.approvals import UNSETTLED
from lifeloom.services.gateway.models import Approval, AuditEntry
from lifeloom.services.memory.erasure.traces import Trace

_SHOWN = """
    SELECT source, conversation_id, min(created_at) FROM messages, unnest(source_ids) source
    WHERE source IN (SELECT unnest(%s::uuid[])) GROUP BY 1, 2 ORDER BY 3 DESC
"""


def shown(tx: Tx, event_ids: Sequence[UUID]) -> list[tuple[UUID, UUID, datetime]]:
    """Each event, with each conversation that was shown it and when it first was, latest first."""
    return list(tx.sql(_SHOWN, list(event_ids)))


def messages_of(tx: Tx, conversation_id: UUID, since: datetime | None) -> Sequence[ChatMessage]:
    query = select(ChatMessage).where(ChatMessage.conversation_id == conversation_id)
    return tx.exec(query.where(ChatMessage.created_at >= since) if since else query).all()


def cited_as(message: ChatMessage, event_id: UUID) -> int | None:
    """The number under which it does."""
    cited = {c["event_id"]: c["number"] for c in message.citations or [] if c.get("cited")}
    return cited.get(str(event_id))


def sparing(tx: Tx, trace: Trace, sources: Collection[UUID]) -> Trace:
    """For a text with these other sources: what they say too is no sign of the deleted thing."""
    parts = select(Event.title, Event.author, Event.summary, Event.text)
    for each in tx.exec(parts.where(col(Event.id).in_(sources))) if sources else ():
        trace = trace.sparing("\n".join(filter(None, each)))
    return trace


def drop_working(
    tx: Tx, reply: ChatMessage, trace: Trace, event_ids: Iterable[UUID], *, closely: bool
) -> None:
    """Its tool calls are not replayed, and a turn that waits does not go on from its old prompt."""
    if reply.steps != trace.scrubbed(reply.steps, closely=closely):
        reply.steps = None
    was_shown = closely or not set(event_ids).isdisjoint(reply.source_ids)
    if reply.approval_ids and was_shown and (question_id := reply.answers or reply.follows):
        conversations.drop_checkpoints(tx, question_id)


def scrub_records(tx: Tx, conversation_id: UUID, trace: Trace) -> None:
    """A request that still waits is shown as it would be carried out."""
    if conversation := tx.get(Conversation, conversation_id):
        conversation.title = trace.without_words(conversation.title, closely=False)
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
                setattr(row, name, trace.scrubbed(getattr(row, name), closely=False))


def scrub_notes(tx: Tx, fact: Trace, since: datetime, told_in: Collection[UUID]) -> None:
    """The hourly run is shown memories, so any note that it wrote since may repeat one."""
    written = select(Note).where(
        col(Note.topic).is_not(None), Note.category != "digest", Note.updated_at >= since
    )
    for note in tx.exec(written).all():
        body = "\n".join([note.summary, note.content, *(note.wordings or [])])
        if not fact.is_in(f"{note.title}\n{body}"):
            continue
        sources = tx.exec(select(NoteSource.event_id).where(NoteSource.note_id == note.id))
        trace = sparing(tx, fact, set(sources) - set(told_in))
        if trace.is_in(note.title):
            tx.delete(note)
        elif trace.is_in(body):
            note.summary = trace.without_sentences(note.summary, closely=False)
            note.content = trace.without_sentences(note.content, closely=False)
            note.wordings = None
            notes.forget_pushes(tx, [note.id])
    tx.announce(notes.TOPIC)
