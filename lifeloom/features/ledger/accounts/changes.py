"""What the user does to accounts: open, rename, correct, merge, and state a balance."""

from decimal import Decimal
from typing import Annotated
from uuid import UUID

from pydantic import BaseModel, ConfigDict, Field
from sqlmodel import col, select

from lifeloom.core.accounts.users import today
from lifeloom.core.app import Tx
from lifeloom.core.clock import Day
from lifeloom.core.errors import ConflictError, InvalidError
from lifeloom.features.ledger import booking
from lifeloom.features.ledger.accounts.directory import Directory
from lifeloom.features.ledger.accounts.models import Account, AccountName, AccountType
from lifeloom.features.ledger.accounts.moving import all_evidence, moved, rewrite
from lifeloom.features.ledger.accounts.parts import booked_parts, parts_in, set_parts
from lifeloom.features.ledger.filters import Filter
from lifeloom.features.ledger.models import TOPIC, Entry
from lifeloom.features.ledger.money import MAX_AMOUNT, Currency, home_currency
from lifeloom.features.ledger.subtotals import subtotals
from lifeloom.services.events.models import Upload
from lifeloom.services.intake.reader import queue_reading

Number = Annotated[str, Field(pattern=r"^[0-9]{3,6}$")]


class AccountChanges(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True)

    name: AccountName | None = None
    type: AccountType | None = None
    currency: Currency | None = None
    number: Number | None = Field(None, description="the last digits of one more of its cards")


class NewAccount(AccountChanges):
    name: AccountName


class NewBalance(BaseModel):
    amount: Decimal = Field(
        gt=-MAX_AMOUNT, lt=MAX_AMOUNT, decimal_places=3, description="a debt is below zero"
    )
    day: Day | None = Field(None, description="at its end; today by default")


def open_account(tx: Tx, new: NewAccount) -> UUID:
    tx.lock_events()
    accounts = Directory(tx)
    _check_free(accounts, new.name)
    account = accounts.open(new.name, new.type or "current", new.currency or home_currency(tx))
    change_account(tx, account.id, AccountChanges(number=new.number))
    return account.id


def change_account(tx: Tx, account_id: UUID, changes: AccountChanges) -> None:
    """A new type or currency has its statements read again."""
    tx.lock_events()
    account, accounts = tx.need(Account, account_id), Directory(tx)
    account.is_kept = True
    kind = changes.type or account.type, changes.currency or account.currency
    if kind != (account.type, account.currency):
        account.type, account.currency = kind
        rebook(tx, account)
    if changes.name and changes.name != account.name:
        _check_free(accounts, changes.name, account)
        account.name = changes.name
        accounts.take(account, changes.name)
        booking.regroup(tx, _entries_of(tx, account))
    if changes.number:
        other = accounts.named(changes.number)
        if other and other is not account:
            if other.is_kept or _has_statements(tx, other):
                raise ConflictError(
                    "That number belongs to “$name”. Merge the two accounts instead.",
                    name=other.name,
                )
            merge(tx, other.id, account.id)
        Directory(tx).also_call(account, changes.number)
    tx.announce(TOPIC)


def _check_free(accounts: Directory, name: str, but_for: Account | None = None) -> None:
    names = (a.name.casefold() for a in accounts.by_id.values() if a is not but_for)
    if name.casefold() in names:
        raise ConflictError(
            "There is already an account “$name”. Choose another name, or merge the two.", name=name
        )


def rebook(
    tx: Tx, account: Account, layout: str | None = None, but_for: UUID | None = None
) -> None:
    """Have its files read again, or only those with this layout. One that was removed, with a
    month that the user deleted, stays as it is booked."""
    files = {
        row.id
        for row, part in booked_parts(tx)
        if part.account_id == str(account.id) and layout in (None, part.layout)
    }
    for upload_id in sorted(files - {but_for}):
        if (upload := tx.need(Upload, upload_id)).size:
            queue_reading(tx, upload)


def merge(tx: Tx, account_id: UUID, into_id: UUID) -> None:
    """Rows that both have then count once."""
    tx.lock_events()
    account, into = tx.need(Account, account_id), tx.need(Account, into_id)
    if account is into:
        raise InvalidError("Choose another account to merge this one into.")
    old, new = str(account.id), str(into.id)
    into.aliases = [*into.aliases, *account.aliases]
    into.readings, into.is_kept = account.readings | into.readings, into.is_kept or account.is_kept
    if account.currency == into.currency:
        into.balances = account.balances | into.balances
    for row in {row.id: row for row, part in booked_parts(tx) if part.account_id == old}.values():
        parts = parts_in(row)
        for part in parts:
            part.account_id = new if part.account_id == old else part.account_id
        set_parts(row, parts)
    own = [moved(tx, e, new) for e in all_evidence(tx) if e.sighting.account_id == old]
    entry_ids = rewrite(tx, own) | _entries_of(tx, account)
    tx.delete(account)
    booking.regroup(tx, entry_ids)


def delete_account(tx: Tx, account_id: UUID) -> None:
    tx.lock_events()
    account = tx.need(Account, account_id)
    if _has_statements(tx, account) or str(account.id) in _shown(tx):
        raise ConflictError(
            "This account has payments. Merge it into another, or undo its imports first."
        )
    tx.delete(account)
    tx.announce(TOPIC)


def forget_unused(tx: Tx) -> None:
    """An account that only sources named goes with the last of them."""
    if opened := tx.exec(select(Account).where(~col(Account.is_kept))).all():
        used = {part.account_id for _, part in booked_parts(tx)}
        if unfiled := [each for each in opened if str(each.id) not in used]:
            others = tx.exec(select(col(Entry.figures)).where(Entry.state != "booked"))
            shown = _shown(tx) | {each.account_id for each in others}
            for account in unfiled:
                if str(account.id) not in shown:
                    tx.delete(account)


def set_balance(tx: Tx, account_id: UUID, new: NewBalance) -> None:
    account, day = tx.need(Account, account_id, lock=True), new.day or today(tx)
    if day > today(tx):
        raise InvalidError("That day has not come yet. Give the balance of today or earlier.")
    account.balances, account.is_kept = account.balances | {str(day): str(new.amount)}, True
    tx.announce(TOPIC)


def remove_balance(tx: Tx, account_id: UUID, day: Day) -> None:
    account = tx.need(Account, account_id, lock=True)
    account.balances = {key: each for key, each in account.balances.items() if key != str(day)}
    tx.announce(TOPIC)


def _has_statements(tx: Tx, account: Account) -> bool:
    return any(part.account_id == str(account.id) for _, part in booked_parts(tx))


def _shown(tx: Tx) -> set[str | None]:
    return {each.account_id for each in subtotals(tx, Filter(), "account")[0]}


def _entries_of(tx: Tx, account: Account) -> set[UUID]:
    found = tx.exec(select(Entry.id, col(Entry.figures)))
    return {entry_id for entry_id, figures in found if figures.account_id == str(account.id)}
