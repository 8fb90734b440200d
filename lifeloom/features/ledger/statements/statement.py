"""What reading a statement gives, and what it may have to ask."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date, tzinfo
from decimal import Decimal
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from lifeloom.core.errors import InvalidError, LifeloomError, TooLargeError
from lifeloom.features.ledger.money import Currency
from lifeloom.features.ledger.sighting import Direction, Sighting

MAX_ROWS = 500_000
Grid = list[list[str]]
DateOrder = Literal["dmy", "mdy", "ymd"]
Topic = Literal["columns", "date_order", "positive", "skip_unreadable", "is_mine"]
ColumnNumber = Annotated[int, Field(ge=0, le=999)]


class Columns(BaseModel):
    """Numbered from 0. Give `amount`, or else `money_out` and `money_in`."""

    date: ColumnNumber
    merchant: ColumnNumber | None = None
    amount: ColumnNumber | None = None
    money_out: ColumnNumber | None = None
    money_in: ColumnNumber | None = None


class Answer(BaseModel):
    """What the user says about a layout. It is remembered for every file with that layout."""

    columns: Columns | None = None
    date_order: DateOrder | None = None
    positive: Direction | None = Field(default=None, description="what a positive amount is")
    currency: Currency | None = Field(default=None, description="for a file that names none")
    skip_unreadable: bool | None = Field(default=None, description="holds for this file only")
    is_mine: bool | None = Field(default=None, description="book this attachment of a mail")


FOR_ONE_FILE = {"skip_unreadable", "is_mine"}


@dataclass(frozen=True)
class Setting:
    """What a file leaves unsaid."""

    zone: tzinfo
    today: date
    currency: str
    # The currency that an earlier file with this layout was read in, perhaps in another zone.
    earlier_currency: Callable[[str], str | None] = lambda layout: None

    def currency_for(self, layout: str) -> str:
        return self.earlier_currency(layout) or self.currency


@dataclass(frozen=True)
class Check:
    """A figure that the file states, beside what its rows come to."""

    what: Literal["rows", "in", "out", "balance"]
    stated: Decimal
    found: Decimal


@dataclass
class Statement:
    name: str  # of the app or account
    sightings: list[Sighting]
    skipped: int = 0  # closed, failed, pending, or for nothing
    checks: list[Check] = field(default_factory=list)
    layout: str = ""  # of a table
    assumed_currency: str | None = None


class QuestionError(InvalidError):
    """The file can be read in more than one way."""

    topic: Topic
    layout = ""
    preview: Grid

    def about(self, topic: Topic) -> "QuestionError":
        self.topic = topic
        return self


class PasswordError(InvalidError):
    pass


def check_rows(count: int) -> None:
    if count > MAX_ROWS:
        raise TooLargeError(
            "The statement has more than $n rows. Export a shorter period.", n=f"{MAX_ROWS:,}"
        )


def damaged() -> LifeloomError:
    return InvalidError("The statement is damaged or cut short. Export it again, then upload it.")
