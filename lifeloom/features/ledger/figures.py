"""What an entry says, sealed as one value, so that reading it takes one decryption."""

from collections.abc import Sequence
from datetime import date, datetime
from decimal import Decimal
from typing import Any, NamedTuple, Self

from pydantic_core import from_json, to_json
from sqlalchemy import Dialect, LargeBinary, TypeDecorator

from lifeloom.core.columns import keyring_of
from lifeloom.features.ledger.sighting import Direction, Kind

PADDING = 64  # bytes; a sealed value's length would tell one category from another
MOVES = ("transfer", "repayment")  # between the user's own accounts: no category, and in no sum


def padded(value: Any) -> bytes:
    """As JSON, with spaces after it."""
    text = to_json(value)
    return text + b" " * (-len(text) % PADDING)


class Figures(NamedTuple):
    """Stored as a JSON list. A new field goes last, with a default, and needs no migration."""

    amount: Decimal
    occurred_at: datetime  # on the clock of the place where it was paid
    has_time: bool
    currency: str
    kind: Kind
    direction: Direction
    category: str | None  # None until a rule, the model or the user gives one
    merchant: str
    note: str
    account: str
    account_id: str | None
    order: str
    tags: Sequence[str] = ()
    split: Sequence[Sequence[str]] = ()  # other categories, each with its part of the amount

    @property
    def day(self) -> date:
        return self.occurred_at.date()

    @property
    def shown_category(self) -> str | None:
        return None if self.kind in MOVES else self.category or "other"

    @property
    def shares(self) -> dict[str | None, Decimal]:
        """The amount by category. If a source has lowered it since a split, the parts give way."""
        parts, left = dict[str | None, Decimal](), self.amount
        for category, part in self.split:
            taken = min(Decimal(part), left)
            parts[category], left = parts.get(category, 0) + taken, left - taken
        own = self.shown_category
        shares = {own: parts.pop(own, 0) + left, **parts}
        return {category: share for category, share in shares.items() if share} or {own: left}

    @classmethod
    def unpacked(cls, packed: bytes) -> Self:
        fields = from_json(packed, cache_strings=False)
        fields[0], fields[1] = Decimal(fields[0]), datetime.fromisoformat(fields[1])
        return cls(*fields)


class SealedFigures(TypeDecorator[Figures]):
    impl = LargeBinary
    cache_ok = True
    # The columns that stand for it in an export.
    parts = Figures._fields

    def process_bind_param(self, value: Figures | None, dialect: Dialect) -> bytes | None:
        return value and keyring_of(dialect).seal(padded(value))

    def process_result_value(self, value: bytes | None, dialect: Dialect) -> Figures | None:
        return Figures.unpacked(keyring_of(dialect).open(value)) if value else None


class SealedWord(TypeDecorator[Any]):
    """A short value, whose length is hidden too. So is None."""

    impl = LargeBinary
    cache_ok = True
    should_evaluate_none = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> bytes:
        return keyring_of(dialect).seal(padded(value))

    def process_result_value(self, value: Any, dialect: Dialect) -> Any:
        return from_json(keyring_of(dialect).open(value))
