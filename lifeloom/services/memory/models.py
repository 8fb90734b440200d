"""Tables of memories, their evidence, the entities that they mention, and profiles."""

from collections.abc import Sequence
from datetime import date, datetime, timedelta
from typing import Literal
from uuid import UUID

from sqlalchemy import BigInteger, Text
from sqlmodel import Field, col, select

from lifeloom.core import clock
from lifeloom.core.app import Tx
from lifeloom.core.columns import Row, SealedDate, SealedJSON, SealedText

Category = Literal[
    "fact", "people", "project", "finance", "schedule", "preference", "interest", "habit"
]
Standing = Literal["prefer", "avoid"]
EntityKind = Literal["person", "organisation", "place"]
State = Literal["current", "superseded", "contested", "expired"]
Kind = Literal["character", "fear", "story", "milestone"]  # a story is never a fact
Emotion = Literal["positive", "negative", "neutral"]
Role = Literal["name", "alias", "identifier"]

FRESH_DAYS = 7
DAILY_DECAY = 0.9
LEAST_WEIGHT = 0.1


class Profile(Row, table=True):
    """The user, or someone in their household."""

    __tablename__ = "profiles"

    name: str = Field(sa_type=SealedText)
    birth_date: date | None = Field(default=None, sa_type=SealedDate)
    is_self: bool = False


class Memory(Row, table=True):
    """The table's `terms`, `model_label` and `vector` belong to `indexing`."""

    __tablename__ = "memories"

    content: str = Field(sa_type=SealedText)
    category: Category = Field(sa_type=Text)
    standing: Standing | None = Field(sa_type=Text)
    importance: float
    concerns: date | None = Field(sa_type=SealedDate)
    expires_at: datetime | None  # None for a long-term memory
    used_at: datetime
    kept_until: datetime | None = None  # values stated up to this time do not supersede it
    merged_into: UUID | None = None  # the impression that stands for it in lists
    profile_id: UUID | None = None  # None for a fact about the user's own life
    kind: Kind | None = Field(default=None, sa_type=Text)
    emotion: Emotion | None = Field(default=None, sa_type=SealedText)
    keywords: list[str] | None = Field(default=None, sa_type=SealedJSON)

    # Keyed hashes: see `fact_hashes.Keys`.
    subject_label: int = Field(sa_type=BigInteger)
    value_label: int | None = Field(sa_type=BigInteger)
    wording: int = Field(sa_type=BigInteger)
    claim: int | None = Field(sa_type=BigInteger)
    slot: int | None = Field(sa_type=BigInteger)

    # Triggers derive these from the evidence.
    stated_at: datetime
    confidence: float = 0
    confirmed: bool = False
    superseded_by: UUID | None = None
    contested: bool = False

    @property
    def state(self) -> State:
        if self.expires_at and self.expires_at <= clock.now():
            return "expired"
        return "superseded" if self.superseded_by else "contested" if self.contested else "current"

    @property
    def weight(self) -> float:
        if self.standing or self.expires_at:
            return 1.0
        idle_days = (clock.now() - self.used_at) // timedelta(days=1)
        return max(DAILY_DECAY ** max(idle_days - FRESH_DAYS, 0), LEAST_WEIGHT)


class Evidence(Row, table=True):
    __tablename__ = "memory_evidence"

    memory_id: UUID
    event_id: UUID
    origin: int = Field(sa_type=BigInteger)  # names the event even after it is synced again
    quote: str = Field(sa_type=SealedText)
    stated_at: datetime
    confidence: float
    confirmed: bool  # the user's own words, or outside text that they vouched for


class Entity(Row, table=True):
    __tablename__ = "entities"

    kind: EntityKind = Field(sa_type=Text)


class Mention(Row, table=True):
    """One name of an entity, which a memory or a correspondent gives it and takes away again."""

    __tablename__ = "entity_mentions"

    entity_id: UUID
    memory_id: UUID | None = None
    correspondent_id: UUID | None = None
    role: Role = Field(sa_type=Text)
    name: str = Field(sa_type=SealedText)
    label: int = Field(sa_type=BigInteger)


def fresh(tx: Tx, memory_id: UUID) -> Memory:
    """A memory as the triggers have left it."""
    tx.flush()
    return tx.get_one(Memory, memory_id, populate_existing=True)


def evidence_of(tx: Tx, memory_ids: Sequence[UUID]) -> list[Evidence]:
    return list(tx.exec(select(Evidence).where(col(Evidence.memory_id).in_(memory_ids))))
