"""Finds the account that a sighting names, and opens one for a name that is new."""

import re
from collections.abc import Iterable
from itertools import chain, count

from sqlmodel import col, select

from lifeloom.core.app import Tx
from lifeloom.features.ledger.accounts.models import Account, AccountType
from lifeloom.features.ledger.sighting import Sighting

_ON_CREDIT = re.compile(r"信用卡|贷记卡|花呗|白条|月付|credit|amex|discover", re.I)
_APP_BALANCES = ("", "零钱", "余额")
_WALLET = re.compile(r"钱包|支付宝|微信|wallet|cash|现金|paypal|venmo", re.I)


class Directory:
    """A user's accounts. Hold the lock on events before one may be opened."""

    def __init__(self, tx: Tx) -> None:
        self._tx = tx
        self.by_id = {str(a.id): a for a in tx.exec(select(Account).order_by(col(Account.id)))}
        self._by_alias = {name: a for a in reversed(self.by_id.values()) for name in a.aliases}
        self._found: dict[tuple[str, str, str], tuple[str | None, str]] = {}

    def named(self, alias: str) -> Account | None:
        alias = alias.casefold()
        if alias in self._by_alias or not (alias.isdigit() and len(alias) >= 3):
            return self._by_alias.get(alias)
        # Some banks show three digits of a card, and some five.
        numbers = (n for n in self._by_alias if n.isdigit() and len(n) >= 3)
        alike = [n for n in numbers if n.endswith(alias) or alias.endswith(n)]
        return self._by_alias[alike[0]] if len(alike) == 1 else None

    def of(self, sighting: Sighting) -> Account | None:
        if known := self.by_id.get(sighting.account_id):
            return known
        name, card = sighting.account, sighting.card
        if not (card or name):
            return None
        return (
            self.named(card)
            or self.named(name)
            or self.open(name or card, type_of(name, card), sighting.currency, card)
        )

    def id_and_name(self, sighting: Sighting) -> tuple[str | None, str]:
        key = sighting.account_id, sighting.card, sighting.account
        if key not in self._found:
            account = self.of(sighting)
            self._found[key] = (str(account.id), account.name) if account else (None, "")
        return self._found[key]

    def find(self, choice: str) -> Account | None:
        """By its id, its name or a card's last digits."""
        return self.by_id.get(choice) or self.named(choice)

    def own_rows(self, rows: Iterable[Sighting], account: Account) -> list[Sighting]:
        """A payment app also lists what was paid by card, or from its funds and credit."""
        cards = {*_APP_BALANCES, *account.aliases}
        return [row for row in rows if not row.provider or row.card in cards]

    def unused(self, name: str) -> str:
        numbered = (f"{name} {n}" for n in count(2))
        return next(each for each in chain([name], numbered) if not self.named(each))

    def open(self, name: str, type_: AccountType, currency: str, *aliases: str) -> Account:
        self._tx.add(account := self.draft(name, type_, currency))
        self.also_call(account, *aliases)
        self._tx.flush()
        return account

    def draft(self, name: str, type_: AccountType, currency: str) -> Account:
        """One that is not stored."""
        account = Account(
            user_id=self._tx.user_id, name=name, type=type_, currency=currency, aliases=[]
        )
        self.by_id[str(account.id)] = account
        self.also_call(account, name)
        return account

    def take(self, account: Account, name: str) -> None:
        """Make it this account's, though another once had it."""
        if earlier := self._by_alias.pop(name.casefold(), None):
            earlier.aliases = [each for each in earlier.aliases if each != name.casefold()]
        self.also_call(account, name)

    def also_call(self, account: Account, *aliases: str) -> None:
        """An alias that is taken stays with its account."""
        for alias in map(str.casefold, aliases):
            if alias and alias not in self._by_alias:
                self._by_alias[alias] = account
                account.aliases = [*account.aliases, alias]


def type_of(name: str, card: str = "") -> AccountType:
    """A first guess, which the user can correct."""
    if _ON_CREDIT.search(name):
        return "card"
    is_wallet = not card.isdigit() and (card or _WALLET.search(name))
    return "wallet" if is_wallet else "current"


def identity_mask(tx: Tx, account_id: str) -> int:
    """Rows that are alike in two accounts are two payments, so a bank row's stored identity is
    XORed with this. The row can then move to another account without its file."""
    return tx.label("account", account_id) if account_id else 0
