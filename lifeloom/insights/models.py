"""Tables of notes and to-dos."""

from datetime import datetime
from typing import Literal
from uuid import UUID

from sqlalchemy import BigInteger, Text
from sqlmodel import Field

from lifeloom.core.columns import Row, SealedJSON, SealedText

Category = Literal["insight", "reminder", "report", "note", "digest"]
Repeat = Literal["daily", "weekdays", "weekly", "monthly", "yearly"]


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


class Todo(Row, table=True):
    """One with a due time is also a reminder."""

    __tablename__ = "todos"

    title: str = Field(sa_type=SealedText)
    due_at: datetime | None = None
    done_at: datetime | None = None
    remind_at: datetime | None = None
    repeat: Repeat | None = Field(default=None, sa_type=Text)
    every: int = 1  # days, weeks, months or years between repeats
    first_due_at: datetime | None = None  # repeats count from here, so they do not drift
    # A date that was found is proposed if unsure. A rejected one is kept, so as not to ask again.
    state: Literal["accepted", "proposed", "rejected"] = Field(default="accepted", sa_type=Text)
    event_id: UUID | None = None  # where it was found; None if the user set it
    closed_by: UUID | None = None  # the event that showed it done
    reopened: bool = False  # the user undid that, so it is not closed for them again
