"""Which entries are wanted. SQL picks by what is visible, and Python by what is sealed."""

from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import BaseModel, Field
from sqlalchemy import LargeBinary, false, text, type_coerce
from sqlmodel import col, or_, select

from lifeloom.core.app import Tx
from lifeloom.core.clock import Day
from lifeloom.features.ledger.category_list import Categories, CategoryName
from lifeloom.features.ledger.figures import Figures
from lifeloom.features.ledger.merchants import key_of
from lifeloom.features.ledger.models import Entry, Evidence
from lifeloom.features.ledger.money import Currency
from lifeloom.features.ledger.sighting import Kind, Sighting
from lifeloom.features.ledger.tags import Tag

if TYPE_CHECKING:
    from lifeloom.features.ledger.subtotals import Subtotal

AccountId = Annotated[str, Field(pattern=r"^[0-9a-f-]{1,36}$")]
Only = Literal["missed", "duplicates", "removed"]
_PHONE = "channel IN ('text', 'notification')"
_ONLY_ON_A_STATEMENT = f"""(
    SELECT bool_or(channel = 'statement') AND NOT bool_or({_PHONE})
    FROM ledger_evidence WHERE entry_id = ledger_entries.id
)"""
SEALED = type_coerce(Entry.figures, LargeBinary)  # to select for `Filter.sift`


class Filter(BaseModel):
    q: str = ""  # words, each part of the merchant or the note
    any_of: list[str] = []  # likewise, but one of these searches is enough
    merchant: str | None = None  # in any of its spellings
    start: Day | None = None
    end: Day | None = None  # included
    as_paid: bool = False  # a refund lies on its own day, and not on its purchase's
    kind: Kind | None = None
    category: CategoryName | None = None
    tag: Tag | None = None
    currency: Currency | None = None
    account: AccountId | None = None
    only: Only | None = None

    @cached_property
    def searches(self) -> list[list[str]]:
        """A text must have all the terms of one."""
        found = (_folded(f"{self.q} {each}").split() for each in self.any_of or [""])
        return [terms for terms in found if terms]

    @property
    def goes_by_own_day(self) -> bool:
        """Whoever asks for the refunds of a period means those that came in it."""
        return self.as_paid or self.kind == "refund"

    @property
    def needs_entries(self) -> bool:
        """Whether it asks what subtotals do not know."""
        return bool(self.searches or self.merchant or self.only or self.goes_by_own_day)

    def resolved(self, tx: Tx) -> Self:
        """With its category's key in place of a name."""
        if not self.category:
            return self
        return self.model_copy(update={"category": Categories(tx).key(self.category)})

    def covers(self, each: "Figures | Subtotal") -> bool:
        return (
            (self.kind is None or self.kind == each.kind)
            and (self.currency is None or self.currency == each.currency)
            and (self.category is None or self.category in each.shares)
            and (self.account is None or self.account == each.account_id)
            and (self.tag is None or self.tag.casefold() in map(str.casefold, each.tags))
        )

    def share_of(self, each: Figures) -> Decimal:
        """What an entry that it covers adds to its totals."""
        return each.shares[self.category] if self.category else each.amount

    def sift(self, tx: Tx, rows: Iterable[Sequence[Any]]) -> Iterator[tuple[Any, Figures]]:
        """The rows that match, with their figures opened. Each ends with `SEALED`."""
        unseal, searches = tx.app.keyring.open, self.searches
        # Most rows of a search need not be parsed: a plain word stands in JSON as it is.
        plain = [max(filter(str.isalnum, terms), key=len, default="") for terms in searches]
        for row in rows:
            packed = unseal(row[-1])
            if plain and not any(map(_folded(packed.decode()).__contains__, plain)):
                continue
            figures = Figures.unpacked(packed)
            if searches:
                text = _folded(f"{figures.merchant} {figures.note}")
                if not any(all(map(text.__contains__, terms)) for terms in searches):
                    continue
            if self.covers(figures):
                yield row, figures


def _folded(text: str) -> str:
    """Banks drop the apostrophe of McDonald's."""
    return text.casefold().replace("'", "").replace("’", "")


def day_column(wanted: Filter) -> Any:
    """Lists and sums go by the same day, so that a total equals the rows under it."""
    return col(Entry.day if wanted.goes_by_own_day else Entry.counts_on)


def conditions(tx: Tx, wanted: Filter) -> list[Any]:
    """All that SQL can tell but the days."""
    found: list[Any] = [Entry.state == ("removed" if wanted.only == "removed" else "booked")]
    if wanted.kind:
        found.append(Entry.kind == wanted.kind)
    if wanted.merchant:
        found.append(Entry.merchant_label == tx.label("merchant", key_of(wanted.merchant)))
    if wanted.only == "missed":
        found += [_since_the_phone_began(tx), text(_ONLY_ON_A_STATEMENT)]
    if wanted.only == "duplicates":
        twins = select(Entry.twin_id).where(col(Entry.twin_id).is_not(None)).correlate(None)
        found.append(or_(col(Entry.twin_id).is_not(None), col(Entry.id).in_(twins)))
    return found


def _since_the_phone_began(tx: Tx) -> Any:
    if not (day := tx.sql(f"SELECT min(day) FROM ledger_evidence WHERE {_PHONE}").scalar()):
        return false()
    first = tx.exec(select(col(Evidence.sighting)).where(Evidence.day == day, text(_PHONE)))
    return Entry.occurred_at >= min(Sighting.unpacked(each).occurred_at for each in first)
