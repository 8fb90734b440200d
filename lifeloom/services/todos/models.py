"""The table of to-dos."""

from datetime import date, datetime, time
from typing import Literal
from uuid import UUID

from pydantic import NaiveDatetime
from sqlalchemy import Text
from sqlmodel import Field

from lifeloom.core.columns import Row, SealedText

Repeat = Literal["daily", "weekdays", "weekly", "monthly", "yearly"]


class Todo(Row, table=True):
    """One with a due time is also a reminder."""

    __tablename__ = "todos"

    title: str = Field(sa_type=SealedText)
    # On the user's own clock, wherever they are; midnight means the day. With it, `due_at` is
    # derived. Without it, `due_at` is a fixed instant.
    due_local: NaiveDatetime | None = None
    due_at: datetime | None = None
    done_at: datetime | None = None
    remind_at: datetime | None = None
    reminds_for: NaiveDatetime | None = None  # the local due time from which that is derived
    repeat: Repeat | None = Field(default=None, sa_type=Text)
    every: int = 1  # days, weeks, months or years between repeats
    first_due_local: NaiveDatetime | None = None  # repeats count from here, so they do not drift
    ticked_local: NaiveDatetime | None = None  # the occurrence that was last ticked
    ticked_at: datetime | None = None
    # A date that was found is proposed if unsure. A rejected one is kept, so as not to ask again.
    state: Literal["accepted", "proposed", "rejected"] = Field(default="accepted", sa_type=Text)
    event_id: UUID | None = None  # where it was found; None if the user set it
    closed_by: UUID | None = None  # the event that showed it done
    reopened: bool = False  # the user undid that, so it is not closed for them again

    @property
    def is_for_a_day(self) -> bool:
        return self.due_local is not None and self.due_local.time() == time()

    @property
    def due(self) -> date | None:
        """A day, or an instant."""
        return self.due_local.date() if self.due_local and self.is_for_a_day else self.due_at
