"""The ledger's tables."""

from datetime import datetime
from decimal import Decimal
from typing import Any, Literal
from uuid import UUID

from sqlalchemy import ARRAY, BigInteger, Text, Uuid
from sqlmodel import Column, Field

from lifeloom.core.columns import Row, SealedJSON, SealedText
from lifeloom.features.ledger.sighting import Channel, Direction, Kind

TOPIC = "ledger"
State = Literal["booked", "unsure", "void", "removed"]  # only booked entries count
Verdict = Literal["confirmed", "removed"]
ImportState = Literal["done", "question", "password", "failed"]


class Entry(Row, table=True):
    """One payment. All but `edits` is derived from its evidence."""

    __tablename__ = "ledger_entries"

    state: State = Field(sa_type=Text)
    occurred_at: datetime
    has_time: bool
    amount: Decimal
    currency: str
    kind: Kind = Field(sa_type=Text)
    direction: Direction = Field(sa_type=Text)
    category: str | None  # None until a rule, the model or the user gives one
    merchant: str = Field(sa_type=SealedText)
    merchant_label: int | None = Field(sa_type=BigInteger)
    note: str = Field(sa_type=SealedText)
    account: str = Field(sa_type=SealedText)
    account_label: int | None = Field(sa_type=BigInteger)
    order_label: int | None = Field(sa_type=BigInteger)
    edits: dict[str, Any] | None = Field(sa_type=SealedJSON)  # what the user changed
    refund_of: UUID | None
    twin_id: UUID | None  # an entry that may be the same payment; the user has been asked


class Evidence(Row, table=True):
    __tablename__ = "ledger_evidence"

    entry_id: UUID
    event_id: UUID | None  # None if it was typed in, or has outlived its event
    channel: Channel = Field(sa_type=Text)
    identity: int = Field(sa_type=BigInteger)
    flow: int = Field(sa_type=BigInteger)
    occurred_at: datetime
    sighting: list[str] = Field(sa_type=SealedJSON)
    verdict: Verdict | None = Field(sa_type=Text)
    bond: UUID | None  # evidence that the user put together shares one
    apart: list[UUID] | None = Field(sa_column=Column(ARRAY(Uuid)))  # evidence it must not join


class Import(Row, table=True):
    """How reading a statement went. Shares its id with the upload."""

    __tablename__ = "ledger_imports"

    state: ImportState = Field(sa_type=Text)
    layout: int | None = Field(sa_type=BigInteger)
    outcome: dict[str, Any] = Field(sa_type=SealedJSON)


class KnownLayout(Row, table=True):
    """What the user said about tables with these columns."""

    __tablename__ = "ledger_layouts"

    label: int = Field(sa_type=BigInteger)
    answer: dict[str, Any] = Field(sa_type=SealedJSON)


class Rule(Row, table=True):
    """A merchant's category, from the user or from the model."""

    __tablename__ = "ledger_rules"

    merchant_label: int = Field(sa_type=BigInteger)
    category: str
    by_user: bool


class Budget(Row, table=True):
    __tablename__ = "ledger_budgets"

    category: str | None  # None: all spending
    currency: str
    amount: Decimal  # for a calendar month
