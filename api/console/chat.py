"""The chat pages."""

from typing import Any
from uuid import UUID

from fastapi import Response

from api.console.rendering import render
from api.routing import FullTx, Router
from api.v1.common import Paged
from api.v1.conversations import message_page
from lifeloom.core.app import Tx
from lifeloom.core.paging import Page, Paging
from lifeloom.services.chat import conversations, skills
from lifeloom.services.chat.models import Conversation
from lifeloom.services.events import stream
from lifeloom.services.events.models import Upload

router = Router()


@router.get("/chat")
def new_chat_page(tx: FullTx, about: UUID | None = None, q: str = "") -> Response:
    return _page(tx, None, Page([]), stream.get_upload(tx, about) if about else None, q)


@router.get("/chat/{conversation_id}")
def chat_page(tx: FullTx, conversation_id: UUID) -> Response:
    conversation = conversations.get_conversation(tx, conversation_id)
    return _page(tx, conversation, message_page(tx, conversation_id, Paging()), None)


@router.get("/fragments/messages/{conversation_id}")
def messages(tx: FullTx, conversation_id: UUID, paging: Paged) -> Response:
    return render(tx, "messages.html", messages=message_page(tx, conversation_id, paging))


@router.get("/fragments/conversations")
def conversation_list(tx: FullTx, paging: Paged) -> Response:
    return render(
        tx,
        "conversations.html",
        conversations=conversations.list_conversations(tx, paging),
        conversation=None,
    )


def _page(
    tx: Tx,
    conversation: Conversation | None,
    messages: Page[Any],
    about: Upload | None,
    question: str = "",
) -> Response:
    return render(
        tx,
        "chat.html",
        conversation=conversation,
        messages=messages,
        about=about,
        question=question,
        conversations=conversations.list_conversations(tx, Paging()),
        skills=skills.list_skills(tx),
    )
