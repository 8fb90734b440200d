"""The ledger's tables."""

from datetime import date, datetime
from decimal import Decimal
from typing import Any, Literal
from uuid import UUID

from sqlalchemy import ARRAY, BigInteger, Text, Uuid
from sqlmodel import Column, Field

from lifeloom.core.columns import Row, SealedJSON
from lifeloom.features.ledger.figures import Figures, SealedFigures, SealedWord
from lifeloom.features.ledger.sighting import Channel, Kind

TOPIC = "ledger"
State = Literal["booked", "doubled", "unsure", "void", "removed"]  # only booked entries count
Verdict = Literal["confirmed", "removed"]
ImportState = Literal["unread", "booking", "done", "question", "password", "failed", "document"]


class Entry(Row, table=True):
    """One payment. All but `edits` is derived from its evidence."""

    __tablename__ = "ledger_entries"

    state: State = Field(sa_type=Text)
    day: date  # where it was paid, so no change of zone moves it
    counts_on: date  # in sums: that day, or a refund's purchase's
    occurred_at: datetime  # only orders the entries of a day
    kind: Kind = Field(sa_type=Text)
    has_category: bool
    merchant_label: int | None = Field(sa_type=BigInteger)
    figures: Figures = Field(sa_type=SealedFigures)
    edits: dict[str, Any] | None = Field(sa_type=SealedJSON)  # what the user changed
    refund_of: UUID | None
    twin_id: UUID | None  # may be the same payment; until the user says, this one is "doubled"
    partner_id: UUID | None  # the same money in another of the user's accounts
    paired_kind: Kind | None = Field(sa_type=Text)  # what its partner or purchase shows it to be
    likeness_label: int | None = Field(sa_type=BigInteger)  # of the doubt about twin or partner


class Evidence(Row, table=True):
    __tablename__ = "ledger_evidence"

    entry_id: UUID
    event_id: UUID | None  # None if it was typed in, or has outlived its event
    channel: Channel = Field(sa_type=Text)
    identity: int = Field(sa_type=BigInteger)
    day: date
    sighting: list[str] = Field(sa_type=SealedJSON)
    verdict: Verdict | None = Field(sa_type=Text)
    bond: UUID | None  # evidence that the user put together shares one
    apart: list[UUID] | None = Field(sa_column=Column(ARRAY(Uuid)))  # evidence it must not join


class Import(Row, table=True):
    """How reading a statement went. Shares its id with the upload."""

    __tablename__ = "ledger_imports"

    state: ImportState = Field(sa_type=Text)
    outcome: dict[str, Any] = Field(sa_type=SealedJSON)


class PairAnswer(Row, table=True):
    """What the user said about a pair of entries, which holds for its like."""

    __tablename__ = "ledger_answers"

    likeness_label: int = Field(sa_type=BigInteger)
    is_yes: bool


class Rule(Row, table=True):
    """A merchant's category, from the user or from the model."""

    __tablename__ = "ledger_rules"

    merchant_label: int = Field(sa_type=BigInteger)
    category: str = Field(sa_type=SealedWord)
    by_user: bool


class Budget(Row, table=True):
    __tablename__ = "ledger_budgets"

    category: str | None = Field(sa_type=SealedWord)  # None: all spending
    currency: str = Field(sa_type=SealedWord)
    amounts: dict[str, str] = Field(sa_type=SealedWord)  # from each month on; "0" for none

    def amount_in(self, month: str) -> Decimal:
        since = max((each for each in self.amounts if each <= month), default="")
        return Decimal(self.amounts.get(since, 0))


class OwnCategory(Row, table=True):
    """A category that the user added, or a built-in one that gave way to its `successor`."""

    __tablename__ = "ledger_categories"

    name: str = Field(sa_type=SealedWord)
    successor: str | None = Field(sa_type=SealedWord)
