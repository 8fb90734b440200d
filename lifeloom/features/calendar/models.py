"""The table of appointments, and the user's settings for them."""

from datetime import datetime
from typing import Any, ClassVar, Literal
from uuid import UUID

import pydantic
from sqlalchemy import BigInteger, Text
from sqlmodel import Field

from lifeloom.core.accounts.preferences import Preferences
from lifeloom.core.columns import Row, SealedJSON, SealedText

KIND = "appointment"  # of its event
TOPIC = "agenda"

# Only an applied or confirmed copy reaches the agenda. A mailed one that is not from the organiser
# is doubted, until the user confirms or refuses it. An answer to an invitation changes nothing.
Standing = Literal["applied", "doubted", "confirmed", "refused", "answer"]


class Appointment(Row, table=True):
    """One copy of an appointment or series, as one file or source has it."""

    __tablename__ = "appointments"

    event_id: UUID
    uid_label: int = Field(sa_type=BigInteger)  # shared by the copies
    is_invitation: bool
    # Every occurrence lies between these, in any zone. A bare cancellation has neither.
    starts_at: datetime | None
    ends_at: datetime | None
    parts: list[dict[str, Any]] = Field(sa_type=SealedJSON)
    form: dict[str, Any] | None = Field(sa_type=SealedJSON)  # set in Lifeloom's own calendar
    # Set if it came by mail; empty if from nobody who could speak for the organiser.
    sender: str | None = Field(default=None, sa_type=SealedText)
    standing: Standing = Field(default="applied", sa_type=Text)
    edits: list[dict[str, Any]] | None = Field(default=None, sa_type=SealedJSON)  # on every copy


class AgendaOptions(Preferences):
    group: ClassVar[str] = "agenda"

    remind_minutes: int = pydantic.Field(default=15, ge=1, le=1440)
