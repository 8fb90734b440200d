"""Tables of readings, workouts, raw replies, syncs, logs and reports."""

from datetime import date, datetime
from enum import IntEnum
from typing import Any, Literal
from uuid import UUID

from sqlalchemy import ARRAY, SmallInteger, Text
from sqlalchemy.dialects.postgresql import JSONB
from sqlmodel import Field, SQLModel

from lifeloom.core.columns import Row, SealedJSON, SealedText

TOPIC = "health"
LogKind = Literal["meal", "alcohol", "supplement", "feeling", "fasting"]
SyncStatus = Literal["running", "success", "partial", "failed"]
type Curve = list[float | None]  # a mean for each quarter of an hour


class Origin(IntEnum):
    """The way by which data came. Where two tell of the same thing, the lower number is used."""

    GARMIN = 0
    GARMIN_EXPORT = 1
    FIT = 2
    APPLE_EXPORT = 3
    AUTO_EXPORT = 4

    @property
    def is_apple(self) -> bool:
        return self >= Origin.APPLE_EXPORT


class Provided(Row):
    """Each provider keeps rows of its own, so that deleting one leaves what the others gave."""

    provider: UUID  # an upload, a Garmin account or Health Auto Export
    origin: int = Field(sa_type=SmallInteger)
    upload_id: UUID | None
    event_id: UUID  # shared by all rows about the same day, or the same workout
    day: date  # local to where it was recorded


class Reading(Provided, table=True):
    __tablename__ = "health_readings"

    metric: str
    value: float
    curve: list[float | None] | None = Field(default=None, sa_type=JSONB)


class Exercise(SQLModel):
    """What is known about a workout."""

    day: date
    sport: str = Field(sa_type=SealedText)
    name: str = Field(default="", sa_type=SealedText)
    started_at: datetime
    duration_seconds: float  # without pauses
    elapsed_seconds: float | None = None
    distance_meters: float | None = None
    ascent_meters: float | None = None
    calories: float | None = None
    average_heart_rate: float | None = None
    max_heart_rate: float | None = None


class Workout(Provided, Exercise, table=True):
    __tablename__ = "health_workouts"


class Reply(Row, table=True):
    """What a service said about one kind and day."""

    __tablename__ = "health_replies"

    provider: UUID
    kind: str
    day: date
    digest: bytes  # outlives the body, so that a sync does not bring back a deleted day
    body: Any = Field(default=None, sa_type=SealedJSON)


class Sync(Row, table=True):
    __tablename__ = "health_syncs"

    source_id: UUID
    status: SyncStatus = Field(default="running", sa_type=Text)
    finished_at: datetime | None = None
    requests: int = 0
    changed: int = 0  # replies that were new or different
    failed_kinds: list[str] = Field(default_factory=list, sa_type=ARRAY(Text))
    reason: dict[str, str] | None = Field(default=None, sa_type=SealedJSON)


class Log(Row, table=True):
    __tablename__ = "health_logs"

    kind: LogKind = Field(sa_type=Text)
    text: str = Field(sa_type=SealedText)
    amount: float | None = None
    unit: str = Field(default="", sa_type=SealedText)
    occurred_at: datetime
    ended_at: datetime | None = None  # of a fast
    upload_id: UUID | None = None  # a photo
    event_id: UUID | None = None  # None while it waits for review
    noticed_in: UUID | None = None  # the chat message, while it waits for review


class Report(Row, table=True):
    """Which week a note reports on."""

    __tablename__ = "health_reports"

    note_id: UUID
    monday: date
