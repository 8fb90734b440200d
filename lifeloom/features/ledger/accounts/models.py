"""The table of accounts."""

from typing import Annotated, Any, Literal

from pydantic import StringConstraints
from sqlmodel import Field

from lifeloom.core.columns import Row, SealedJSON, SealedText
from lifeloom.core.language import marked
from lifeloom.features.ledger.figures import SealedWord

AccountType = Literal["current", "card", "wallet"]
AccountName = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
TYPE_NAMES: dict[AccountType, str] = {
    "current": marked("Bank account"),
    "card": marked("Credit card"),
    "wallet": marked("Wallet"),
}


class Account(Row, table=True):
    __tablename__ = "ledger_accounts"

    name: str = Field(sa_type=SealedText)
    type: AccountType = Field(sa_type=SealedWord)
    currency: str = Field(sa_type=SealedWord)
    # What sources call it, case-folded: last digits, a balance's name, its own earlier names.
    aliases: list[str] = Field(sa_type=SealedJSON)
    readings: dict[str, Any] = Field(default={}, sa_type=SealedJSON)  # by the layout's label
    balances: dict[str, str] = Field(default={}, sa_type=SealedJSON)  # the user's, by day
    is_kept: bool = False  # the user made or changed it, so it stays when nothing shows it

    @property
    def numbers(self) -> list[str]:
        return [alias for alias in self.aliases if alias.isdigit()]
