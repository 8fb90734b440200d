"""Files statements under their accounts, which learn from them and from the user's answers."""

from typing import Any
from uuid import UUID

from sqlmodel import select

from lifeloom.core.app import Tx
from lifeloom.core.errors import PostponedError
from lifeloom.features.ledger.accounts import changes
from lifeloom.features.ledger.accounts.directory import Directory
from lifeloom.features.ledger.accounts.models import Account
from lifeloom.features.ledger.accounts.parts import booked_parts
from lifeloom.features.ledger.models import Import
from lifeloom.features.ledger.statements.opening import Placed
from lifeloom.features.ledger.statements.reading import Reading
from lifeloom.services.events.models import Upload
from lifeloom.services.intake.reader import queue_reading

_FOR_ONE_FILE = {"take_in", "leave_out", "is_confirmed"}


def wait_for_overlaps(tx: Tx, upload_id: UUID, placed: list[Placed]) -> None:
    """Two files can be compared only once the first is in the books."""
    for row, part in booked_parts(tx):
        is_ahead = row.state == "booking" and row.id != upload_id
        if is_ahead and any(part.overlaps(each.part) for each in placed):
            raise PostponedError("A statement of the same days is being booked. This one follows.")


def file_under_accounts(tx: Tx, upload_id: UUID, placed: list[Placed]) -> dict[str, Any]:
    """Gives each row its account. Returns the answers that stay with the file."""
    tx.add_all([each.proposal.account for each in placed])
    tx.flush()
    for each in placed:
        account = each.proposal.account
        _learn(tx, upload_id, each)
        for twin in each.proposal.twins:
            is_needed = any(twin is other.proposal.account for other in placed)
            if not (twin.is_kept or is_needed) and twin in tx:
                changes.merge(tx, twin.id, account.id)
        accounts, part = Directory(tx), each.part
        # An account's number is not that of its card, which texts show.
        card = part.number if account.type == "card" else ""
        own = accounts.own_rows(each.statement.sightings, account)
        for row in own:
            row.account_id, row.card = part.account_id, row.card or card
        accounts.also_call(account, *sorted({row.card for row in own}))
    return {
        each.part.key: {name: each.told[name] for name in _FOR_ONE_FILE & each.told.keys()}
        for each in placed
    }


def _learn(tx: Tx, upload_id: UUID, placed: Placed) -> None:
    account, part, statement = placed.proposal.account, placed.part, placed.statement
    others = [
        p for row, p in booked_parts(tx) if p.account_id == part.account_id and row.id != upload_id
    ]
    if not account.is_kept:
        account.type = part.type or account.type
    is_told_currency = statement.assumed_currency and placed.told.get("currency")
    is_open = is_told_currency or not (others or account.is_kept)
    if is_open and part.currency and part.currency != account.currency:
        account.currency = part.currency
        changes.rebook(tx, account, but_for=upload_id)
    is_answered = placed.told.keys() - _FOR_ONE_FILE - {"currency"} or (
        placed.told.get("is_confirmed") and part.layout not in account.readings
    )
    is_brought = statement.verdict == "told" and part.layout not in account.readings
    if statement.reading and (is_answered or is_brought):
        _remember(tx, upload_id, account, part.layout, statement.reading)


def _remember(tx: Tx, upload_id: UUID, account: Account, layout: str, reading: Reading) -> None:
    lasting = reading.for_other_files().model_dump(exclude_defaults=True, exclude={"currency"})
    if lasting == account.readings.get(layout):
        return
    account.readings = account.readings | {layout: lasting}
    changes.rebook(tx, account, layout, but_for=upload_id)
    for row in tx.exec(select(Import).where(Import.state == "question", Import.id != upload_id)):
        if any(key.startswith(f"{layout} ") for key, _ in row.outcome.get("shapes", ())):
            queue_reading(tx, tx.need(Upload, row.id))  # it may be this account's too
