"""The tables for texts that the grammar did not book."""

from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from sqlalchemy import BigInteger, Text
from sqlmodel import Field

from lifeloom.core.columns import Row, SealedJSON

# "passed": no payment. "held" and "released": a hold on a card, and its end.
TextState = Literal["waiting", "booked", "passed", "held", "released"]
# "user" is an answer for this one text; "lesson" is an answer for its shape.
Decider = Literal["grammar", "lesson", "model", "user"]


class Shape(Row, table=True):
    """One template of one sender. It keeps none of the words."""

    __tablename__ = "ledger_shapes"

    label: int = Field(sa_type=BigInteger)
    lesson: dict[str, Any] | None = Field(default=None, sa_type=SealedJSON)  # a `Lesson`
    heeds_statements: bool = True  # until the user takes back what one taught


class MoneyText(Row, table=True):
    """A message or mail with an amount, and what became of it."""

    __tablename__ = "ledger_texts"

    event_id: UUID
    shape_id: UUID
    state: TextState = Field(sa_type=Text)
    decided_by: Decider = Field(sa_type=Text)
    occurred_at: datetime
    sighting: list[str] = Field(sa_type=SealedJSON)  # the payment, or the best guess at one
    is_doubted: bool
