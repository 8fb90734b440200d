"""Tables of notes and their sources."""

from datetime import datetime
from typing import Literal
from uuid import UUID

from sqlalchemy import ARRAY, BigInteger, Text, Uuid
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
    # For each line of a digest, the row that it tells of. A trigger puts the note's own id in
    # the place of one that is deleted.
    lines_about: list[UUID | None] | None = Field(default=None, sa_type=ARRAY(Uuid), repr=False)
    updated_at: datetime
    read: bool = False
    pinned: bool = False
    dismissed: bool = False


class NoteSource(Row, table=True):
    __tablename__ = "note_sources"

    note_id: UUID
    event_id: UUID
    number: int
