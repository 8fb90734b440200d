"""The pages of accounts."""

from uuid import UUID

from fastapi import Response

from api.console.ledger import render_money
from api.routing import FullTx, Router
from lifeloom.core.accounts.users import today
from lifeloom.features.ledger.accounts import listing
from lifeloom.features.ledger.accounts.models import TYPE_NAMES
from lifeloom.features.ledger.money import home_currency
from lifeloom.features.ledger.statements import imports

router = Router(prefix="/ledger/accounts")


@router.get("")
def accounts_page(tx: FullTx) -> Response:
    accounts, currency = listing.list_accounts(tx), home_currency(tx)
    return render_money(tx, "accounts", accounts=accounts, types=TYPE_NAMES, currency=currency)


@router.get("/{account_id}")
def ledger_account_page(tx: FullTx, account_id: UUID) -> Response:
    return render_money(
        tx,
        "account",
        account=listing.view_account(tx, account_id),
        others={key: name for key, name in listing.names(tx).items() if key != str(account_id)},
        files=imports.imports_of(tx, account_id),
        types=TYPE_NAMES,
        this_day=today(tx),
    )
