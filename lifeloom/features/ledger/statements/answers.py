"""What the user says about a file."""

from typing import Annotated, Any

from pydantic import BaseModel, Field

from lifeloom.core.errors import InvalidError
from lifeloom.features.ledger.accounts.models import AccountName
from lifeloom.features.ledger.statements.reading import Reading, Role

ColumnNumber = Annotated[int, Field(ge=0, le=199)]
EVERY_PART = "*"


class Columns(BaseModel):
    """Numbered from 0. Give `amount`, or else `money_out` and `money_in`."""

    date: ColumnNumber
    merchant: ColumnNumber | None = None
    amount: ColumnNumber | None = None
    money_out: ColumnNumber | None = None
    money_in: ColumnNumber | None = None

    def roles(self, width: int) -> list[Role]:
        given: dict[int, Any] = {n: role for role, n in self if n is not None}
        return [given.get(n, "ignored") for n in range(max(width, max(given) + 1))]


class Answer(Reading):
    """What is left out stays as it is. The account remembers it for files with these headings."""

    columns: Annotated[list[Role], Field(max_length=200)] | Columns | None = None  # type: ignore[assignment]
    account: AccountName | None = Field(None, description="its id or name; a new name opens one")
    part: int | None = Field(None, ge=0, description="which of a file's statements; else all")
    skip_unreadable: bool | None = Field(None, description="the same as `is_confirmed`")
    is_mine: bool | None = Field(None, description="book this attachment of a mail")


def answered(outcome: dict[str, Any], answer: Answer) -> dict[str, Any]:
    """An import's outcome with the answer in it. `told` and `chosen` are by the part's key."""
    shapes = outcome.get("shapes", [])
    if answer.part and answer.part >= len(shapes):
        raise InvalidError("The file has no such part. Its statements are numbered from 0.")
    chosen = shapes if answer.part is None else shapes[answer.part : answer.part + 1]
    told, accounts = dict(outcome.get("told", {})), dict(outcome.get("chosen", {}))
    given = answer.model_dump(include=set(Reading.model_fields), exclude_unset=True)
    given = {name: value for name, value in given.items() if value is not None}
    if answer.skip_unreadable:
        given["is_confirmed"] = True
    for key, width in chosen or [(EVERY_PART, len(next(iter(outcome.get("preview", [])), [])))]:
        if isinstance(answer.columns, Columns):
            given["columns"] = answer.columns.roles(width)
        if "columns" in given and len(given["columns"]) != width > 0:
            raise InvalidError("The table has $n columns. Give a role for each.", n=width)
        told[key] = overlaid(told.get(key, {}), given)
        if answer.account:
            accounts[key] = answer.account
    is_mine = outcome.get("is_mine") or answer.is_mine or answer.is_confirmed
    return outcome | {"told": told, "chosen": accounts, "is_mine": is_mine}


def overlaid(reading: dict[str, Any], newer: dict[str, Any]) -> dict[str, Any]:
    """What was said of some columns does not hold once others have their roles."""
    if reading.get("columns") and newer.get("columns") not in (None, reading["columns"]):
        lasting = ("date_order", "decimal_mark", "currency", "take_in", "leave_out")
        reading = {name: value for name, value in reading.items() if name in lasting}
    meanings = {
        name: reading.get(name, {}) | newer[name]
        for name in ("directions", "statuses")
        if name in newer
    }
    return reading | newer | meanings
