"""Tables of stories and achievements."""

from datetime import date
from uuid import UUID

from sqlmodel import Field

from lifeloom.core.columns import Row, SealedText


class Story(Row, table=True):
    __tablename__ = "stories"

    profile_id: UUID
    event_id: UUID  # says that a story was told, and nothing of what happens in it
    day: date  # where the user was then
    title: str = Field(sa_type=SealedText)
    text: str = Field(sa_type=SealedText)
    wish: str = Field(sa_type=SealedText)
    world: str | None = Field(default=None, sa_type=SealedText)  # as this story leaves it
    rewrites: int = 0


class Achievement(Row, table=True):
    __tablename__ = "achievements"

    profile_id: UUID
    story_id: UUID
    day: date  # its story's
    badge: str
    description: str = Field(sa_type=SealedText)
    seen: bool = False
