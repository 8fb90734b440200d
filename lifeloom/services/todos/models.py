"""The table of to-dos."""

from datetime import datetime
from typing import Literal
from uuid import UUID

from sqlalchemy import Text
from sqlmodel import Field

from lifeloom.core.columns import Row, SealedText

Repeat = Literal["daily", "weekdays", "weekly", "monthly", "yearly"]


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
