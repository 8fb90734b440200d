"""What reading a statement gives, and how sure it is."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date, tzinfo
from decimal import Decimal
from typing import Literal

from lifeloom.core.errors import InvalidError, LifeloomError, TooLargeError
from lifeloom.core.language import marked
from lifeloom.features.ledger.sighting import Direction, Sighting
from lifeloom.features.ledger.statements.reading import Reading

MAX_ROWS = 500_000
Grid = list[list[str]]


@dataclass(frozen=True)
class Setting:
    """What a file leaves unsaid."""

    zone: tzinfo
    today: date
    currency: str


@dataclass(frozen=True)
class Check:
    """A figure that the file states, beside what its rows come to."""

    what: Literal["rows", "in", "out", "balance"]
    stated: Decimal
    found: Decimal

    @property
    def agrees(self) -> bool:
        return self.stated == self.found


AccountType = Literal["current", "card", "wallet"]
# "known": a format that describes itself, or a payment app's. "plain": only one reading exists.
# "told": what was open is settled by the user's reading.
Verdict = Literal["proved", "known", "plain", "told", "doubtful"]
Proof = Literal["running_balance", "balances", "totals", "known_balance"]
Doubt = Literal[
    "columns", "directions", "statuses", "positive", "decimal_mark", "date_order", "fees", "rows",
    "checks", "proof", "purpose",
]  # fmt: skip
Reason = Literal["status", "summary", "zero", "no_effect", "unreadable", "outside", "chosen"]
DOUBTS: dict[Doubt, str] = {
    "columns": marked("It is not clear which columns hold the date and the amount."),
    "directions": marked("It is not clear which rows are money in and which are money out."),
    "statuses": marked("It is not clear whether the rows of every status moved money."),
    "positive": marked("A positive amount may be money in or money out."),
    "decimal_mark": marked("The point or comma in the amounts may mark decimals or thousands."),
    "date_order": marked("The day or the month may come first in the dates."),
    "fees": marked("The fees may be part of the amounts, or come on top of them."),
    "rows": marked("Some rows cannot be read, or may be no payments."),
    "checks": marked("The rows do not add up to the balances or totals that the file states."),
    "proof": marked("No balance or total in the PDF shows that every row was read."),
    "purpose": marked("This may be a plan or a bill, and not money that moved."),
}
REASONS: dict[Reason, str] = {
    "status": marked("Pending, failed or cancelled"),
    "summary": marked("A total or a balance"),
    "zero": marked("No amount"),
    "no_effect": marked("Does not change the balance"),
    "unreadable": marked("The date or the amount cannot be read"),
    "outside": marked("Outside the statement's balances"),
    "chosen": marked("Left out by you"),
}


@dataclass(frozen=True)
class Balance:
    """At the end of a day. A debt is below zero."""

    day: date
    amount: Decimal


@dataclass(frozen=True)
class Source:
    """What a file says of itself and its account. Empty where it does not say."""

    layout: str = ""  # the same for every table with these headings
    bank: str = ""  # or payment app
    number: str = ""  # the last digits
    type: AccountType | None = None
    currency: str | None = None


@dataclass(frozen=True)
class Known:
    """What the books know of a file's account."""

    reading: Reading | None = None  # unless it is confirmed, the file may still disprove it
    type: AccountType | None = None
    currency: str | None = None
    balance: Balance | None = None


type Knowledge = Callable[[Source], Known]


@dataclass(frozen=True)
class LeftOut:
    line: int
    reason: Reason
    cells: list[str]


@dataclass
class Statement:
    """A doubtful one holds the likeliest reading, to be shown and not booked."""

    name: str  # of the app or account
    sightings: list[Sighting]
    checks: list[Check] = field(default_factory=list)
    assumed_currency: str | None = None
    source: Source = field(default_factory=Source)
    verdict: Verdict = "known"
    proofs: list[Proof] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)
    reading: Reading | None = None  # with every choice made; None if the format leaves none
    lines: list[int] = field(default_factory=list)  # the line of each sighting
    left_out: list[LeftOut] = field(default_factory=list)
    opening: Balance | None = None
    closing: Balance | None = None
    headings: list[str] = field(default_factory=list)  # one for each column, perhaps empty
    rows: Grid = field(default_factory=list)
    first_line: int = 1  # of `rows`

    def add(self, line: int, sighting: Sighting) -> None:
        self.lines.append(line)
        self.sightings.append(sighting)

    def totals(self) -> dict[str, dict[Direction, Decimal]]:
        """By currency."""
        sums = dict[str, dict[Direction, Decimal]]()
        for each in self.sightings:
            if each.standing == "sure":
                own = sums.setdefault(each.currency, {"in": Decimal(), "out": Decimal()})
                own[each.direction] += each.amount
        return sums


def check_rows(count: int) -> None:
    if count > MAX_ROWS:
        raise TooLargeError(
            "The statement has more than $n rows. Export a shorter period.", n=f"{MAX_ROWS:,}"
        )


def damaged() -> LifeloomError:
    return InvalidError("The statement is damaged or cut short. Export it again, then upload it.")
