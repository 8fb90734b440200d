"""Tables of sources, of what each has yielded, and of what could not be read."""

from datetime import datetime
from typing import Any
from uuid import UUID

from sqlmodel import Field

from lifeloom.core.columns import Row, SealedJSON, SealedText


class Source(Row, table=True):
    __tablename__ = "sources"

    kind: str
    name: str = Field(sa_type=SealedText)
    config: dict[str, Any] = Field(sa_type=SealedJSON)  # credentials included
    revision: int = 0  # counts the user's changes, so that a sync under old settings stops
    cursor: dict[str, Any] = Field(default_factory=dict, sa_type=SealedJSON)
    paused: bool = False
    next_sync_at: datetime | None = None  # None: not until the user acts
    succeeded_at: datetime | None = None
    received_at: datetime | None = None  # when it last yielded something
    received: int = 0
    failures: int = 0  # in a row
    error: dict[str, str] | None = Field(default=None, sa_type=SealedJSON)
    alerted: bool = False  # the user was told of the present silence


class SourceItem(Row, table=True):
    """Outlives its event, so that a sync does not bring back what the user deleted."""

    __tablename__ = "source_items"

    source_id: UUID | None  # None once its source is removed, until one of its `place` is added
    place: bytes | None = None
    digest: bytes
    key: str = Field(sa_type=SealedText)
    version: str = Field(sa_type=SealedText)
    event_id: UUID | None


class UnreadItem(Row, table=True):
    __tablename__ = "unread_items"

    source_id: UUID
    digest: bytes
    key: str = Field(sa_type=SealedText)
    error: dict[str, str] = Field(sa_type=SealedJSON)
    wants_retry: bool = False
    size: int = 0
