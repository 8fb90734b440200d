"""The ledger's accounts and their balances."""

from typing import Annotated
from uuid import UUID

from fastapi import Body

from api.routing import FullTx, ReaderTx, Router
from lifeloom.core.clock import Day
from lifeloom.core.paging import Page
from lifeloom.features.ledger.accounts import changes, listing
from lifeloom.features.ledger.accounts.listing import AccountView

router = Router(prefix="/ledger/accounts", tags=["ledger"])


@router.get("")
def list_accounts(tx: ReaderTx) -> Page[AccountView]:
    """An account with payments in further currencies is listed again for each."""
    return Page(listing.list_accounts(tx))


@router.post("", status_code=201)
def open_account(tx: FullTx, body: changes.NewAccount) -> AccountView:
    return listing.view_account(tx, changes.open_account(tx, body))


@router.get("/{account_id}")
def get_ledger_account(tx: ReaderTx, account_id: UUID) -> AccountView:
    return listing.view_account(tx, account_id)


@router.patch("/{account_id}")
def change_ledger_account(
    tx: FullTx, account_id: UUID, body: changes.AccountChanges
) -> AccountView:
    """A new type or currency has its statements read again."""
    changes.change_account(tx, account_id, body)
    return listing.view_account(tx, account_id)


@router.delete("/{account_id}", status_code=204)
def delete_ledger_account(tx: FullTx, account_id: UUID) -> None:
    """Only one that has no payments."""
    changes.delete_account(tx, account_id)


@router.post("/{account_id}/merge")
def merge_accounts(
    tx: FullTx, account_id: UUID, into_id: Annotated[UUID, Body(embed=True)]
) -> AccountView:
    """Gives the account that remains. Rows that both had count once."""
    changes.merge(tx, account_id, into_id)
    return listing.view_account(tx, into_id)


@router.post("/{account_id}/balances")
def set_balance(tx: FullTx, account_id: UUID, body: changes.NewBalance) -> AccountView:
    """It replaces any other balance of that day."""
    changes.set_balance(tx, account_id, body)
    return listing.view_account(tx, account_id)


@router.delete("/{account_id}/balances", status_code=204)
def remove_balance(tx: FullTx, account_id: UUID, day: Day) -> None:
    changes.remove_balance(tx, account_id, day)
