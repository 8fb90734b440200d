"""What the books keep of each statement, beside its rows."""

from collections.abc import Iterator
from datetime import date

from pydantic import BaseModel
from sqlmodel import select

from lifeloom.core.app import Tx
from lifeloom.features.ledger.accounts.models import AccountType
from lifeloom.features.ledger.models import Import
from lifeloom.features.ledger.statements.statement import Balance, Proof, Verdict


class Part(BaseModel):
    """One statement of a file, which has several if it is a workbook or a zip."""

    key: str = ""  # tells it from the file's others
    account_id: str = ""
    layout: str = ""  # its label
    title: str = ""  # from the file's name
    bank: str = ""
    number: str = ""
    is_number_stated: bool = False  # by the file, and not only by its name
    type: AccountType | None = None
    currency: str | None = None
    first: date | None = None
    last: date | None = None
    opening: Balance | None = None
    closing: Balance | None = None
    verdict: Verdict | None = None
    proofs: list[Proof] = []

    def covers(self, day: date) -> bool:
        return bool(self.first and self.last and self.first <= day <= self.last)

    def overlaps(self, other: "Part") -> bool:
        if not (self.first and other.first):
            return False
        return self.covers(other.first) or other.covers(self.first)


def parts_in(row: Import) -> list[Part]:
    return [Part.model_validate(each) for each in row.outcome.get("parts", ())]


def set_parts(row: Import, parts: list[Part]) -> None:
    row.outcome = row.outcome | {"parts": [each.model_dump(mode="json") for each in parts]}


def booked_parts(tx: Tx) -> Iterator[tuple[Import, Part]]:
    """The oldest import first."""
    for row in sorted(tx.exec(select(Import)), key=lambda row: row.id):
        yield from ((row, part) for part in parts_in(row))
