"""Accounts as the user sees them."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from decimal import Decimal

from lifeloom.core.app import Tx
from lifeloom.features.ledger.filters import Filter
from lifeloom.features.ledger.money import exact
from lifeloom.features.ledger.subtotals import subtotals


@dataclass(frozen=True)
class AccountView:
    id: str
    name: str
    currency: str
    money_in: Decimal
    money_out: Decimal
    count: int


def list_accounts(tx: Tx) -> list[AccountView]:
    moved = defaultdict[tuple[str, str, str], Decimal](Decimal)
    counts, names = Counter[tuple[str, str]](), {}
    for part in subtotals(tx, Filter(), "account")[0]:
        if key := part.account_id:
            moved[key, part.currency, part.direction] += part.amount
            counts[key, part.currency] += part.entries
            names[key] = part.name
    return [
        AccountView(str(a), names[a], c, exact(moved[a, c, "in"]), exact(moved[a, c, "out"]), n)
        for (a, c), n in counts.most_common()
    ]
