"""Erases what replies said of events that are deleted."""

from collections.abc import Sequence
from datetime import datetime
from typing import cast
from uuid import UUID

from sqlmodel import col, select

from lifeloom.core.app import Tx
from lifeloom.core.rows import by_id
from lifeloom.core.tables import existing_rows
from lifeloom.services.chat import conversations
from lifeloom.services.chat.models import ChatMessage, Conversation
from lifeloom.services.events.models import Event, Upload
from lifeloom.services.gateway.models import AuditEntry
from lifeloom.services.gateway.tool import Level
from lifeloom.services.hooks import AfterReply, BeforeDeletion
from lifeloom.services.memory import fact_hashes
from lifeloom.services.memory.erasure import copies, traces
from lifeloom.services.memory.erasure.facts import (
    NOTES_SOURCE,
    Fact,
    erase_fact,
    is_message,
    remembered,
)
from lifeloom.services.memory.erasure.traces import Trace
from lifeloom.services.memory.models import Evidence, Memory

FORGET_TOOL = "forget"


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
    going = set(event_ids)
    for event_id, conversation_id, since in copies.shown(tx, event_ids):
        event = tx.need(Event, event_id)
        if event.own_words and event.source == NOTES_SOURCE:
            continue  # it is only its fact
        if is_message(event) and existing_rows(tx.driver(), [UUID(event.external_id)]):
            continue  # the message stays, and loses only its facts
        learnt = select(Memory.content).where(
            Memory.id == Evidence.memory_id, Evidence.event_id == event_id
        )
        parts = [event.title, event.author or "", event.summary, event.text, *tx.exec(learnt)]
        trace = Trace.of_text("\n".join(parts))
        _erase_from_replies(tx, conversation_id, since, event, trace, going)
    for evidence, _ in facts:
        tx.delete(evidence)
    tx.flush()
    for evidence, fact in facts:
        fact_hashes.bury(tx, [evidence.origin])
        erase_fact(tx, fact)


def _erase_from_replies(
    tx: Tx, conversation_id: UUID, since: datetime, event: Event, trace: Trace, going: set[UUID]
) -> None:
    messages = copies.messages_of(tx, conversation_id, None)
    attaching = {each.id: each for each in messages if event.upload_id in each.upload_ids}
    for reply in (m for m in messages if m.role == "assistant" and m.created_at >= since):
        number = copies.cited_as(reply, event.id)
        closely = number is not None or reply.answers in attaching
        is_in = trace.is_in(reply.content, closely=closely)
        own = copies.sparing(tx, trace, set(reply.source_ids) - going) if is_in else trace
        reply.content = own.without_sentences(reply.content, closely=closely, number=number)
        copies.drop_working(tx, reply, trace, [event.id], closely=closely)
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


def _catch_up(tx: Tx, reply_id: UUID) -> None:
    """A reply loses what was deleted while it was being written."""
    reply = tx.need(ChatMessage, reply_id)
    writes = by_id(tx, AuditEntry, reply.action_ids).values()
    if forgotten := [
        e.undo["memory"]["content"] for e in writes if e.tool == FORGET_TOOL and e.undo
    ]:
        trace = Trace.of_fact(forgotten, remembered(tx))
        reply.content = trace.without_words(reply.content, closely=True)
        copies.drop_working(tx, reply, trace, (), closely=True)
        copies.scrub_records(tx, reply.conversation_id, trace)
    elif not writes and (
        cited := [each for each in reply.source_ids if copies.cited_as(reply, each)]
    ):
        for event_id in set(cited) - set(tx.exec(select(Event.id).where(col(Event.id).in_(cited)))):
            number = copies.cited_as(reply, event_id)
            reply.content = Trace.of_text("").without_sentences(
                reply.content, closely=False, number=number
            )


HOOKS = BeforeDeletion(_erase_events), AfterReply(_catch_up)
