"""Tables of model calls and of what is known about a user's endpoint."""

from datetime import datetime
from decimal import Decimal
from uuid import UUID

from sqlalchemy import ARRAY, BigInteger, Uuid
from sqlmodel import Field

from lifeloom.core.columns import Row, SealedJSON, SealedText


class ModelState(Row, table=True):
    """Shared by all processes, and forgotten when the settings change."""

    __tablename__ = "model_states"

    endpoint_digest: bytes
    problem: dict[str, str] | None = Field(default=None, sa_type=SealedJSON)
    failures: int = 0
    retry_at: datetime | None = None  # unset beside a problem: paused until the user acts
    image_refusals: int = 0
    json_mode: str = "json_schema"


class ModelCall(Row, table=True):
    __tablename__ = "model_calls"

    feature: str
    provider: str = Field(sa_type=SealedText)
    model: str = Field(sa_type=SealedText)
    route_label: int = Field(sa_type=BigInteger)  # groups by provider and model
    items: list[UUID] = Field(sa_type=ARRAY(Uuid))
    input_tokens: int
    output_tokens: int
    cost: Decimal | None = None
    is_shared: bool = False  # counts against the allowance
    outcome: str = "running"  # then: answered or failed
