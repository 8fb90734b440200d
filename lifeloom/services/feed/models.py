"""Tables of notes and their sources."""

from datetime import datetime
from typing import Literal
from uuid import UUID

from sqlalchemy import BigInteger, Text
from sqlmodel import Field

from lifeloom.core.columns import Row, SealedJSON, SealedText

Category = Literal["insight", "reminder", "report", "note", "digest"]


class Note(Row, table=True):
    __tablename__ = "notes"

    category: Category = Field(sa_type=Text)
    title: str = Field(sa_type=SealedText)
    summary: str = Field(sa_type=SealedText)
    content: str = Field(sa_type=SealedText)  # Markdown; [2] cites the source with that number
    confidence: float = 1
    topic: int | None = Field(default=None, sa_type=BigInteger)  # set if it can be updated
    wordings: list[str] | None = Field(default=None, sa_type=SealedJSON)  # before its updates
    todo_id: UUID | None = None
    updated_at: datetime
    read: bool = False
    pinned: bool = False
    dismissed: bool = False


class NoteSource(Row, table=True):
    __tablename__ = "note_sources"

    note_id: UUID
    event_id: UUID
    number: int
