"""Tables of what comes in through chat apps."""

from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from sqlalchemy import ARRAY, BigInteger, Text, Uuid
from sqlmodel import Field

from lifeloom.core.columns import Row, SealedJSON

# A `stranger` is not linked, a `guess` is a wrong code, and the `other` kinds need no turn.
IncomingKind = Literal["question", "stranger", "guess", "other"]


class LinkCode(Row, table=True):
    __tablename__ = "link_codes"

    bot_id: UUID
    label: int = Field(sa_type=BigInteger)
    expires_at: datetime


class Thread(Row, table=True):
    """A chat, or a thread within one. Its messages share a conversation, and take turns."""

    __tablename__ = "threads"

    chat_id: UUID
    label: int = Field(sa_type=BigInteger)
    conversation_id: UUID | None = None


class Incoming(Row, table=True):
    """A message. The row outlives its text, so that a repeat is known as one."""

    __tablename__ = "incoming"

    bot_id: UUID
    label: int = Field(sa_type=BigInteger)
    account: int = Field(sa_type=BigInteger)
    kind: IncomingKind = Field(sa_type=Text)
    written_at: datetime
    thread_id: UUID | None = None
    address: dict[str, Any] | None = Field(default=None, sa_type=SealedJSON, repr=False)
    # Its `text`, the `files` still to fetch, and the `faults` of those that failed; until answered.
    content: dict[str, Any] | None = Field(default=None, sa_type=SealedJSON)
    upload_ids: list[UUID] = Field(default_factory=list, sa_type=ARRAY(Uuid))
    question_id: UUID | None = None
