"""Accounts as the user sees them."""

from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from uuid import UUID

from sqlmodel import select

from lifeloom.core.app import Tx
from lifeloom.features.ledger.accounts import balances
from lifeloom.features.ledger.accounts.balances import Gap, Stated
from lifeloom.features.ledger.accounts.models import Account, AccountType
from lifeloom.features.ledger.accounts.parts import Part, booked_parts
from lifeloom.features.ledger.filters import Filter
from lifeloom.features.ledger.money import exact
from lifeloom.features.ledger.subtotals import Subtotal, subtotals


@dataclass(frozen=True)
class AccountView:
    id: UUID
    name: str
    type: AccountType
    numbers: list[str]  # the last digits that texts and statements know it by
    currency: str
    money_in: Decimal
    money_out: Decimal
    count: int
    balance: Decimal | None  # the stated one, and the payments since; a debt is below zero
    stated: Stated | None  # the latest balance that a statement or the user gave
    computed: Decimal | None  # for that day: the earliest stated balance, and the payments since
    difference: Decimal | None  # stated less computed
    gaps: list[Gap]
    entered: list[Stated]  # the balances that the user gave
    statements_until: date | None


def names(tx: Tx) -> dict[str, str]:
    """By id, in the order of the alphabet."""
    found = sorted(tx.exec(select(Account.name, Account.id)), key=lambda row: row[0].casefold())
    return {str(account_id): name for name, account_id in found}


def list_accounts(tx: Tx) -> list[AccountView]:
    """The busiest first. One with payments in further currencies is listed again for each."""
    return _views(tx, list(tx.exec(select(Account))))


def view_account(tx: Tx, account_id: UUID) -> AccountView:
    account = tx.need(Account, account_id)
    return next(each for each in _views(tx, [account]) if each.currency == account.currency)


def _views(tx: Tx, accounts: list[Account]) -> list[AccountView]:
    parts = defaultdict[str, list[Part]](list)
    for _, part in booked_parts(tx):
        parts[part.account_id].append(part)
    moved = defaultdict[str | None, dict[str, list[Subtotal]]](dict)
    for each in subtotals(tx, Filter(), "account")[0]:
        moved[each.account_id].setdefault(each.currency, []).append(each)
    stated = {a.id: balances.stated_balances(a, parts[str(a.id)]) for a in accounts}
    since = min((own[0].day for own in stated.values() if own), default=None)
    flows = balances.flows_since(tx, accounts, since) if since else {}
    views = list[AccountView]()
    for account in accounts:
        key, given = str(account.id), stated[account.id]
        found = balances.reconcile(given, parts[key], flows.get(key, {}))
        last, computed = found.stated, found.computed
        view = AccountView(
            *(account.id, account.name, account.type, account.numbers, account.currency),
            *_turnover(moved[key].pop(account.currency, [])),
            *(found.balance, last, computed),
            last.amount - computed if last and computed is not None else None,
            list(found.gaps),
            [each for each in given if each.by == "user"],
            max((each.last for each in parts[key] if each.last), default=None),
        )
        views += [view, *(_in_other_currency(view, *each) for each in moved[key].items())]
    return sorted(views, key=lambda each: (-each.count, each.name))


def _turnover(parts: list[Subtotal]) -> tuple[Decimal, Decimal, int]:
    money_in, money_out = (
        exact(sum((each.amount for each in parts if each.direction == way), Decimal()))
        for way in ("in", "out")
    )
    return money_in, money_out, sum(each.entries for each in parts)


def _in_other_currency(view: AccountView, currency: str, parts: list[Subtotal]) -> AccountView:
    money_in, money_out, count = _turnover(parts)
    view = replace(view, currency=currency, money_in=money_in, money_out=money_out, count=count)
    return replace(
        view, balance=None, stated=None, computed=None, difference=None, gaps=[], entered=[]
    )
