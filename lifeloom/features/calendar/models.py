"""The table of appointments, and the user's settings for them."""

from datetime import datetime
from typing import Any, ClassVar
from uuid import UUID

import pydantic
from sqlalchemy import BigInteger
from sqlmodel import Field

from lifeloom.core.accounts.preferences import Preferences
from lifeloom.core.columns import Row, SealedJSON

KIND = "appointment"  # of its event
TOPIC = "agenda"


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


class AgendaOptions(Preferences):
    group: ClassVar[str] = "agenda"

    remind_minutes: int = pydantic.Field(default=15, ge=1, le=1440)
