"""Tables of readings, workouts, raw replies, syncs, logs and reports."""

from dataclasses import dataclass
from datetime import date, datetime
from enum import IntEnum
from typing import Any, Literal
from uuid import UUID

from sqlalchemy import ARRAY, BigInteger, SmallInteger, Text
from sqlmodel import Field, SQLModel

from lifeloom.core.columns import Row, SealedJSON, SealedNumber, SealedText
from lifeloom.features.health.zones import zone_named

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


@dataclass(frozen=True)
class Provider:
    id: UUID
    origin: Origin
    upload_id: UUID | None = None

    def columns(self) -> dict[str, object]:
        return {"provider": self.id, "origin": int(self.origin), "upload_id": self.upload_id}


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
    value: float = Field(sa_type=SealedNumber)
    curve: list[float | None] | None = Field(default=None, sa_type=SealedJSON)


class DayPart(Provided, table=True):
    """What one file holds of a day, in a form that joins with what other files hold of it."""

    __tablename__ = "health_day_parts"

    tally: dict[str, Any] = Field(sa_type=SealedJSON)  # see `Tally.part`
    clock: str = Field(sa_type=SealedText)  # see `Findings`
    is_last: bool  # of its file, which may have been written before the day was over


class Series(Row, table=True):
    """A year of a metric in one value, since opening each reading would slow a long chart."""

    __tablename__ = "health_series"

    metric: str
    year: int
    days: list[float | None] = Field(sa_type=SealedJSON)  # from 1 January


class Exercise(SQLModel):
    """What is known about a workout."""

    day: date
    sport: str = Field(sa_type=SealedText)
    name: str = Field(default="", sa_type=SealedText)
    started_at: datetime
    zone: str = Field(sa_type=SealedText)  # where it was recorded
    duration_seconds: float  # without pauses
    elapsed_seconds: float | None = None
    distance_meters: float | None = Field(default=None, sa_type=SealedNumber)
    ascent_meters: float | None = Field(default=None, sa_type=SealedNumber)
    calories: float | None = Field(default=None, sa_type=SealedNumber)
    average_heart_rate: float | None = Field(default=None, sa_type=SealedNumber)
    max_heart_rate: float | None = Field(default=None, sa_type=SealedNumber)

    @property
    def local_start(self) -> datetime:
        return self.started_at.astimezone(zone_named(self.zone))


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

    kind: LogKind = Field(sa_type=SealedText)
    kind_label: int = Field(sa_type=BigInteger)
    text: str = Field(sa_type=SealedText)
    amount: float | None = Field(default=None, sa_type=SealedNumber)
    unit: str = Field(default="", sa_type=SealedText)
    occurred_at: datetime
    ended_at: datetime | None = None  # of a fast
    zone: str = Field(sa_type=SealedText)  # where it was logged
    day: date  # in that zone
    upload_id: UUID | None = None  # a photo
    event_id: UUID | None = None  # None while it waits for review
    noticed_in: UUID | None = None  # the chat message, while it waits for review

    @property
    def local_start(self) -> datetime:
        return self.occurred_at.astimezone(zone_named(self.zone))

    @property
    def local_end(self) -> datetime | None:
        return self.ended_at and self.ended_at.astimezone(zone_named(self.zone))


class Report(Row, table=True):
    """Which week a note reports on."""

    __tablename__ = "health_reports"

    note_id: UUID
    monday: date
