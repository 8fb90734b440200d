"""A payment as one source shows it."""

from dataclasses import dataclass, replace
from datetime import date, datetime, tzinfo
from decimal import Decimal
from typing import Literal, Self

from pydantic_core import to_json

from lifeloom.core import clock
from lifeloom.core.language import marked

Kind = Literal["expense", "income", "refund", "transfer", "repayment"]
Direction = Literal["in", "out"]
Channel = Literal["statement", "text", "notification", "screenshot", "mail", "manual"]
# How well the time is known. "near" is when a receipt was sent or a screen captured; "posted" is
# a day that may be some days after the payment.
Timing = Literal["exact", "near", "day", "posted"]
# "undone": paid and refunded in full, or one of those refunds. "closed": perhaps never paid.
Standing = Literal["sure", "unsure", "undone", "closed"]

KIND_NAMES: dict[Kind, str] = {
    "expense": marked("Expense"),
    "income": marked("Income"),
    "refund": marked("Refund"),
    "transfer": marked("Transfer"),
    "repayment": marked("Repayment"),
}


def direction_of(kind: Kind, otherwise: Direction = "out") -> Direction:
    """Only transfers and repayments go either way."""
    return "out" if kind == "expense" else "in" if kind in ("income", "refund") else otherwise


def on_local_clock(moment: datetime, zone: tzinfo) -> datetime:
    """An offset says where a payment was made. With none, or a mere UTC, it is the user's zone."""
    if moment.tzinfo is zone:
        return moment
    moment = clock.aware(moment, zone)
    return moment if moment.utcoffset() else moment.astimezone(zone)


@dataclass(slots=True)
class Sighting:
    amount: Decimal  # above zero
    occurred_at: (
        datetime  # on the clock of the place where it was paid; noon if only the day is known
    )
    currency: str
    kind: Kind
    direction: Direction
    timing: Timing = "exact"
    merchant: str = ""
    note: str = ""
    account: str = ""
    card: str = ""  # its last digits, or the name of a balance that is no card
    hint: str = ""  # the source's own category
    order: str = ""  # shared by a purchase and its refunds
    standing: Standing = "sure"
    channel: Channel = "statement"
    provider: str = ""  # the payment app whose statement this is
    origin: str = ""  # one origin shows a payment once, so two of its sightings are two payments
    account_id: str = ""  # whose money moved, if that is known; booking finds it by the names
    identity: str = ""  # the same whenever this very sighting comes again; stored only as a hash

    @property
    def day(self) -> date:
        return self.occurred_at.date()

    @property
    def has_time(self) -> bool:
        return self.timing in ("exact", "near")

    @property
    def is_bank_row(self) -> bool:
        return self.channel == "statement" and not self.provider

    @property
    def flow(self) -> int:
        """The signed amount, in thousandths."""
        return int(self.amount * (1000 if self.direction == "in" else -1000))

    def corrected(self, amount: Decimal, currency: str | None, kind: Kind, merchant: str) -> Self:
        new = replace(self, amount=amount, kind=kind, merchant=merchant)
        new.currency, new.direction = currency or self.currency, direction_of(kind, self.direction)
        return new

    def packed(self) -> bytes:
        """A JSON list of the fields, in order."""
        return to_json((
            self.amount, self.occurred_at.isoformat(), self.currency, self.kind, self.direction,
            self.timing, self.merchant, self.note, self.account, self.card, self.hint, self.order,
            self.standing, self.channel, self.provider, self.origin, self.account_id,
        ))  # fmt: skip

    @classmethod
    def unpacked(cls, fields: list[str]) -> "Sighting":
        amount, moment, *rest = fields
        return cls(Decimal(amount), datetime.fromisoformat(moment), *rest)  # type: ignore[arg-type]
