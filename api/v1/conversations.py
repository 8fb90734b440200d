"""Stored conversations."""

from collections.abc import Sequence
from datetime import datetime
from uuid import UUID

from pydantic import BaseModel, Field

from api.access import Reader
from api.routing import FullTx, ReaderTx, Router
from api.v1.approvals import ApprovalView, AuditView
from api.v1.common import Paged, View
from lifeloom.core.accounts.models import Scope
from lifeloom.core.app import Tx
from lifeloom.core.paging import Page, Paging
from lifeloom.core.urls import urls_in
from lifeloom.services.chat import conversations
from lifeloom.services.chat.models import ChatMessage, MessageState, Role
from lifeloom.services.events.models import Event
from lifeloom.services.events.placeholders import in_json
from lifeloom.services.events.withholding import withheld

router = Router(prefix="/conversations", tags=["chat"])


class ConversationView(View):
    id: UUID
    title: str
    created_at: datetime
    updated_at: datetime


class Rename(BaseModel):
    title: str = Field(min_length=1, max_length=200)


class Citation(BaseModel):
    number: int
    event_id: UUID
    upload_id: UUID | None
    kind: str
    title: str
    snippet: str
    occurred_at: datetime
    cited: bool = Field(description="false if the answer cites nothing and this was only consulted")
    links: list[str] = Field(description="the answer's web addresses that this source holds")


class MessageView(BaseModel):
    id: UUID
    conversation_id: UUID
    role: Role
    content: str
    state: MessageState
    created_at: datetime
    upload_ids: list[UUID]
    citations: list[Citation]
    approvals: list[ApprovalView]
    actions: list[AuditView] = Field(
        description="writes made for this reply, each of which can be undone"
    )


def message_views(tx: Tx, messages: Sequence[ChatMessage]) -> list[MessageView]:
    events, requests, writes = conversations.references_of(tx, messages)
    return [
        MessageView(
            **message.model_dump(exclude={"citations"}),
            citations=[
                Citation(
                    **each,
                    **event.model_dump(include={"upload_id", "kind", "title", "occurred_at"}),
                    snippet=(event.summary or event.text)[:200],
                    links=_links(message, event) if each["cited"] or event.kind == "mail" else [],
                )
                for each in message.citations or []
                if (event := events.get(UUID(each["event_id"])))  # it may have been deleted
            ],
            approvals=[
                ApprovalView.model_validate(requests[each]) for each in message.approval_ids
            ],
            actions=[AuditView.model_validate(writes[each]) for each in message.action_ids],
        )
        for message in messages
    ]


def _links(message: ChatMessage, source: Event) -> list[str]:
    """Only a whole address counts: the model could hide private text in any change to one."""
    return sorted(urls & urls_in(source.text)) if (urls := urls_in(message.content)) else []


def message_page(tx: Tx, conversation_id: UUID, paging: Paging) -> Page[MessageView]:
    page = conversations.list_messages(tx, conversation_id, paging)
    return Page(message_views(tx, page.items), page.next_cursor)


@router.get("")
def list_conversations(tx: ReaderTx, paging: Paged) -> Page[ConversationView]:
    return conversations.list_conversations(tx, paging).map(ConversationView.model_validate)


@router.get("/{conversation_id}")
def get_conversation(tx: ReaderTx, conversation_id: UUID) -> ConversationView:
    return ConversationView.model_validate(conversations.get_conversation(tx, conversation_id))


@router.get("/{conversation_id}/messages")
def list_messages(caller: Reader, conversation_id: UUID, paging: Paged) -> Page[MessageView]:
    """The latest messages, oldest first. `next_cursor` leads to earlier ones.

    A `read` token is not shown the codes of the last hour.
    """
    with caller.transaction() as tx:
        page = message_page(tx, conversation_id, paging)
        if caller.scope == Scope.FULL:
            return page
        mask = withheld(tx).mask
    return page.map(lambda view: MessageView(**in_json(mask, view.model_dump())))


@router.patch("/{conversation_id}")
def rename_conversation(tx: FullTx, conversation_id: UUID, body: Rename) -> ConversationView:
    conversation = conversations.rename(tx, conversation_id, body.title)
    return ConversationView.model_validate(conversation)


@router.post("/{conversation_id}/stop", status_code=204)
def stop_reply(tx: FullTx, conversation_id: UUID) -> None:
    """Stop the reply being written. What it has said and done so far is kept."""
    conversations.request_stop(tx, conversation_id)


@router.delete("/{conversation_id}", status_code=204)
def delete_conversation(tx: FullTx, conversation_id: UUID) -> None:
    conversations.delete_conversation(tx, conversation_id)
