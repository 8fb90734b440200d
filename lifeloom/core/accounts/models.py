"""Tables of users, their credentials and their preferences."""

from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import BigInteger, Text
from sqlmodel import Field, SQLModel

from lifeloom.core import clock
from lifeloom.core.columns import Row, SealedJSON, SealedText
from lifeloom.core.language import Language


class Scope(StrEnum):
    FULL = "full"
    READ = "read"
    INGEST = "ingest"
    DEVICE = "device"
    ASSISTANT = "assistant"  # every tool at /mcp, and no other route
    METRICS = "metrics"  # only /api/v1/metrics


class User(SQLModel, table=True):
    __tablename__ = "users"

    id: int = Field(default=None, primary_key=True)
    name: str = Field(sa_type=SealedText)
    name_digest: bytes
    is_owner: bool = False
    password_hash: str | None = Field(default=None, sa_type=SealedText)
    # Tokens a day of the owner's model, for a user with none of their own.
    allowance: int | None = Field(default=None, sa_type=BigInteger)
    seen_at: datetime | None = None
    is_closed: bool = False  # deleted, and waiting for its data to be removed
    created_at: datetime = Field(default_factory=lambda: clock.now())
    timezone: str | None = None
    derived_zone: str = "UTC"  # in which the instants of their days and local times were worked out
    language: Language | None = Field(default=None, sa_type=Text)


class Token(Row, table=True):
    __tablename__ = "tokens"

    kind: str  # api, login (a browser's cookie) or link (signs in once)
    scope: str
    name: str = Field(sa_type=SealedText)
    digest: bytes
    expires_at: datetime | None = None
    used_at: datetime | None = None


class Preference(Row, table=True):
    __tablename__ = "preferences"

    name: str
    value: dict[str, Any] = Field(sa_type=SealedJSON)
