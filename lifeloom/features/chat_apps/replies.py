"""Queues the agent's replies for the chat in which it was asked."""

from collections.abc import Sequence
from uuid import UUID

from sqlmodel import col, select

from lifeloom.core import outbox
from lifeloom.core.app import Tx
from lifeloom.core.jobs import Job
from lifeloom.features.chat_apps import cards, outgoing
from lifeloom.features.chat_apps.models import Chat, Incoming, Thread
from lifeloom.features.chat_apps.outgoing import Route
from lifeloom.features.chat_apps.wire.chat_app import Address
from lifeloom.features.chat_apps.wire.markup import Styled, from_markdown, joined, literal
from lifeloom.services.chat.conversations import RELAY_KIND
from lifeloom.services.chat.models import ChatMessage
from lifeloom.services.events.models import Event
from lifeloom.services.gateway import approvals
from lifeloom.services.gateway.models import AuditEntry

TITLE_CHARACTERS = 60


def route_back(tx: Tx, row: Incoming) -> Route | None:
    """None if its user no longer allows the chat. That cannot change until `tx` ends."""
    query = select(Chat).where(Chat.id == Thread.chat_id, Thread.id == row.thread_id)
    chat = tx.exec(query.with_for_update(read=True, key_share=True)).first()
    if not (chat and chat.is_allowed):
        return None
    return Route.to(chat, Address.model_validate(row.address))


def queue_reply(tx: Tx, route: Route, reply: ChatMessage, before: Sequence[Styled] = ()) -> None:
    text = joined([*before, from_markdown(reply.content), _footnotes(tx, reply)], "\n\n")
    text = text if text.text.strip() else literal("…")
    outgoing.say(tx, route, f"reply {reply.id}", text, ends_wait=reply.answers is not None)
    for approval in approvals.by_ids(tx, reply.approval_ids):
        if approval.status == "pending":
            cards.queue_card(tx, route, approval)


def queue_sequels(tx: Tx, route: Route, question_id: UUID) -> None:
    """What the agent said once its requests were decided."""
    query = select(ChatMessage).where(ChatMessage.follows == question_id)
    for reply in tx.exec(query.order_by(col(ChatMessage.id))).all():
        queue_reply(tx, route, reply)


def _footnotes(tx: Tx, reply: ChatMessage) -> Styled:
    """What was written, and the sources that the reply cites."""
    writes = [tx.get(AuditEntry, each) for each in reply.action_ids]
    lines = [f"✓ {write.detail}" for write in writes if write and write.detail]
    for citation in reply.citations or []:
        if citation["cited"] and (event := tx.get(Event, UUID(citation["event_id"]))):
            title = " ".join((event.title or event.summary or event.text[:500]).split())
            address = f"{tx.app.settings.url}/events/{event.id}"
            lines.append(f"[{citation['number']}] {title[:TITLE_CHARACTERS]} {address}")
    return literal("\n".join(lines))


def _relay(tx: Tx, question_ids: set[UUID]) -> None:
    asked = select(Incoming).where(col(Incoming.question_id).in_(question_ids))
    for row in tx.exec(asked).all():
        if row.question_id and (route := route_back(tx, row)):
            queue_sequels(tx, route, row.question_id)


RELAY = Job(RELAY_KIND, outbox.claiming(_relay), batch=20)
