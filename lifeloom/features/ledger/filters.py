"""Which entries are wanted. SQL picks by what is visible, and Python by what is sealed."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import BaseModel, Field
from sqlalchemy import LargeBinary, false, text, type_coerce
from sqlmodel import col, or_, select

from lifeloom.core.app import Tx
from lifeloom.core.clock import Day
from lifeloom.features.ledger.categories import Category
from lifeloom.features.ledger.figures import Figures
from lifeloom.features.ledger.models import Entry, Evidence
from lifeloom.features.ledger.money import Currency
from lifeloom.features.ledger.sighting import Kind, Sighting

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
    q: str = ""  # part of the merchant or the note
    start: Day | None = None
    end: Day | None = None  # included
    kind: Kind | None = None
    category: Category | None = None
    currency: Currency | None = None
    account: AccountId | None = None
    only: Only | None = None

    @cached_property
    def terms(self) -> list[str]:
        return self.q.casefold().split()

    def covers(self, each: "Figures | Subtotal") -> bool:
        return (
            (self.kind is None or self.kind == each.kind)
            and (self.currency is None or self.currency == each.currency)
            and (self.category is None or self.category == each.shown_category)
            and (self.account is None or self.account == each.account_id)
        )

    def sift(self, tx: Tx, rows: Iterable[Sequence[Any]]) -> Iterator[tuple[Any, Figures]]:
        """The rows that match, with their figures opened. Each ends with `SEALED`."""
        unseal, terms = tx.app.keyring.open, self.terms
        # Most rows of a search need not be parsed: a plain word stands in JSON as it is.
        plain = max(filter(str.isalnum, terms), key=len, default="")
        for row in rows:
            packed = unseal(row[-1])
            if plain and plain not in packed.decode().casefold():
                continue
            figures = Figures.unpacked(packed)
            text = f"{figures.merchant} {figures.note}".casefold() if terms else ""
            if self.covers(figures) and all(map(text.__contains__, terms)):
                yield row, figures


def conditions(tx: Tx, wanted: Filter) -> list[Any]:
    """All that SQL can tell but the days."""
    found: list[Any] = [Entry.state == ("removed" if wanted.only == "removed" else "booked")]
    if wanted.kind:
        found.append(Entry.kind == wanted.kind)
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
