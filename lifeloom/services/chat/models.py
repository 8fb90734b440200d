"""Tables of conversations and messages."""

from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from sqlalchemy import ARRAY, Text, Uuid
from sqlmodel import Field

from lifeloom.core.columns import Row, SealedJSON, SealedText

Role = Literal["user", "assistant", "notice"]  # a notice is the outcome of an approval
MessageState = Literal["complete", "stopped", "failed"]


class Conversation(Row, table=True):
    __tablename__ = "conversations"

    title: str = Field(sa_type=SealedText)
    updated_at: datetime


class ChatMessage(Row, table=True):
    __tablename__ = "messages"

    conversation_id: UUID
    role: Role = Field(sa_type=Text)
    content: str = Field(sa_type=SealedText)
    state: MessageState = Field(default="complete", sa_type=Text)
    # The tool calls that led to a reply, each with its result. They are stored together or not at
    # all, so no crash or trimming can part them.
    steps: list[dict[str, Any]] | None = Field(default=None, sa_type=SealedJSON)
    citations: list[dict[str, Any]] | None = Field(default=None, sa_type=SealedJSON)
    # The events that a reply's model was shown, and that it may therefore repeat.
    source_ids: list[UUID] = Field(default_factory=list, sa_type=ARRAY(Uuid))
    upload_ids: list[UUID] = Field(default_factory=list, sa_type=ARRAY(Uuid))
    approval_ids: list[UUID] = Field(default_factory=list, sa_type=ARRAY(Uuid))
    action_ids: list[UUID] = Field(default_factory=list, sa_type=ARRAY(Uuid))  # audited writes
    key: bytes | None = None  # a question's idempotency key, as a keyed hash
    answers: UUID | None = None  # the question to which this is the first reply
    follows: UUID | None = None  # the question, for a reply after an approval
