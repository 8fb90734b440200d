"""How a table is read: every choice that stands between its cells and the books."""

from typing import Literal, Self

from pydantic import BaseModel, Field

from lifeloom.core.language import marked
from lifeloom.features.ledger.money import Currency
from lifeloom.features.ledger.sighting import Direction

DateOrder = Literal["dmy", "mdy", "ymd"]
DecimalMark = Literal[".", ","]
Role = Literal[
    "date", "posted", "time", "amount", "money_out", "money_in", "direction", "fee", "balance",
    "currency", "merchant", "payer", "payee", "note", "type", "category", "status", "card",
    "method", "reference", "order", "refunded", "ignored",
]  # fmt: skip
ROLE_NAMES: dict[Role, str] = {
    "date": marked("Date"),
    "posted": marked("Posting date"),
    "time": marked("Time"),
    "amount": marked("Amount"),
    "money_out": marked("Money out"),
    "money_in": marked("Money in"),
    "direction": marked("In or out"),
    "fee": marked("Fee"),
    "balance": marked("Balance"),
    "currency": marked("Currency"),
    "merchant": marked("Merchant"),
    "payer": marked("Paid by"),
    "payee": marked("Paid to"),
    "note": marked("Note"),
    "type": marked("Type"),
    "category": marked("Category"),
    "status": marked("Status"),
    "card": marked("Own account or card"),
    "method": marked("Paid with"),
    "reference": marked("Reference"),
    "order": marked("Order number"),
    "refunded": marked("Amount refunded"),
    "ignored": marked("Not used"),
}


class Reading(BaseModel):
    """What is left unset is worked out from the file."""

    columns: list[Role] | None = Field(None, max_length=200, description="one for each column")
    directions: dict[str, Direction] = Field(
        {}, max_length=200, description="what each value of the direction column means"
    )
    statuses: dict[str, bool] = Field(
        {}, max_length=200, description="whether rows with each status moved money"
    )
    positive: Direction | None = Field(None, description="what an amount with no sign or mark is")
    decimal_mark: DecimalMark | None = None
    date_order: DateOrder | None = None
    fees: Literal["extra", "included"] | None = Field(
        None, description="whether the fee column comes on top of the amount"
    )
    currency: Currency | None = Field(None, description="for a file that names none")
    # The rest holds for one file only.
    take_in: list[int] = Field([], max_length=10_000, description="lines to book after all")
    leave_out: list[int] = Field([], max_length=10_000, description="lines not to book")
    is_confirmed: bool = Field(False, description="book it so, though doubts or checks remain")

    def for_other_files(self) -> Self:
        return self.model_copy(update={"take_in": [], "leave_out": [], "is_confirmed": False})
