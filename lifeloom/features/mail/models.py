"""Tables of the mail that was seen, and of what each says of its thread."""

from typing import Any
from uuid import UUID

from sqlalchemy import BigInteger
from sqlmodel import Field

from lifeloom.core.columns import Row, SealedJSON

TOPIC = "replies"


class SeenMail(Row, table=True):
    """Outlives its event, so that a sync does not bring back what the user deleted."""

    __tablename__ = "mails"

    digest: bytes
    event_id: UUID | None


class Envelope(Row, table=True):
    """It has the id of its event."""

    __tablename__ = "envelopes"

    message_label: int | None = Field(sa_type=BigInteger)
    headers: dict[str, Any] = Field(sa_type=SealedJSON)  # see `Headers`
    is_personal: bool  # a person wrote it, and not to a crowd
    is_partial: bool  # it was made from the event alone
    is_dismissed: bool = False  # so is its thread, while this is the last mail
