"""Tables of pushes, and of where they go."""

from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from sqlalchemy import BigInteger, Text
from sqlmodel import Field

from lifeloom.core.columns import Row, SealedJSON, SealedText

ReceiverKind = Literal["webhook", "apprise", "mail"]
PushStatus = Literal[
    "queued",
    "retrying",
    "delivered",
    "undelivered",  # given up on
    "uncertain",  # it broke off while being sent, and is not repeated unasked
    "shadow",  # its rule would have sent it
    "held",  # by the daily limit or a cooldown
    "withdrawn",
]


class Receiver(Row, table=True):
    __tablename__ = "receivers"

    kind: ReceiverKind = Field(sa_type=Text)
    address: str = Field(sa_type=SealedText)
    secret: str = Field(default="", sa_type=SealedText)


class Device(Row, table=True):
    """A webhook receiver gets one message for each device, to pass on."""

    __tablename__ = "devices"

    device_id: str = Field(sa_type=SealedText)
    token: str = Field(sa_type=SealedText)
    name: str = Field(sa_type=SealedText)


class Push(Row, table=True):
    __tablename__ = "pushes"

    rule: str | None  # None: the user asked for it
    subject: int = Field(sa_type=BigInteger)
    note_id: UUID | None
    message: dict[str, Any] | None = Field(sa_type=SealedJSON)  # None once its note is deleted
    status: PushStatus = Field(sa_type=Text)
    send_at: datetime
    rounds: int = 0
    # For each receiver, or device behind one: sending, delivered, failed or uncertain.
    targets: dict[str, str] = Field(default_factory=dict, sa_type=SealedJSON)
    error: str | None = Field(default=None, sa_type=SealedText)
