"""Gives accounts to books that were kept before there were any."""

from collections import Counter
from uuid import UUID

from sqlmodel import col, select

from lifeloom.core import outbox
from lifeloom.core.app import Tx
from lifeloom.core.jobs import Job
from lifeloom.features.ledger import booking
from lifeloom.features.ledger.accounts import file_names
from lifeloom.features.ledger.accounts.directory import Directory
from lifeloom.features.ledger.accounts.moving import all_evidence, moved, rewrite
from lifeloom.features.ledger.accounts.parts import Part, set_parts
from lifeloom.features.ledger.accounts.proposing import Proposer
from lifeloom.features.ledger.derivation import card_in
from lifeloom.features.ledger.models import Entry, Import
from lifeloom.features.ledger.nearby import evidence_from
from lifeloom.features.ledger.similarity import Seen
from lifeloom.services.events.models import Upload
from lifeloom.services.events.stream import event_ids_of

KIND = "open_accounts"


def catch_up(tx: Tx) -> None:
    """A new statement cannot be compared with the earlier ones until those have their accounts."""
    if tx.sql("DELETE FROM outbox WHERE kind = %s AND user_id = %s", KIND, tx.user_id).rowcount:
        _open_accounts(tx, set())


def _open_accounts(tx: Tx, _: set[UUID]) -> None:
    for row in tx.exec(select(Import).order_by(col(Import.id))).all():
        if evidence := evidence_from(tx, event_ids_of(tx, [row.id])[row.id]):
            _file(tx, row, evidence)
    accounts = Directory(tx)
    unplaced = (each for each in all_evidence(tx) if not each.sighting.account_id)
    named = ((each, accounts.id_and_name(each.sighting)[0]) for each in unplaced)
    rewrite(tx, (moved(tx, each, account_id) for each, account_id in named if account_id))
    outbox.enqueue(tx, booking.RESTATE.kind, tx.exec(select(Entry.id)).all())


def _file(tx: Tx, row: Import, evidence: list[Seen]) -> None:
    """Where the account is in doubt, the rows stay one payment, as they were."""
    filename, rows = tx.need(Upload, row.id).filename, [each.sighting for each in evidence]
    is_app, name = bool(rows[0].provider), row.outcome.get("name", "")
    number = "" if is_app else card_in(name)
    part = Part(
        layout=row.outcome.get("layout", ""),
        title=file_names.title_in(filename),
        bank=name.partition("••")[0].strip(),
        number=number or ("" if is_app else file_names.number_in(filename)),
        is_number_stated=bool(number),
        type="wallet" if is_app else None,
        currency=Counter(each.currency for each in rows).most_common(1)[0][0],
        first=min(each.day for each in rows),
        last=max(each.day for each in rows),
    )
    part.key = f"{part.layout} 1"
    proposer = Proposer(tx, row.id)
    account = proposer.propose(part, rows).account
    if reading := row.outcome.get("reading"):
        account.readings = account.readings | {part.layout: reading}
    tx.add(account)
    set_parts(row, [part])
    own = set(map(id, proposer.accounts.own_rows(rows, account)))
    rewrite(tx, [moved(tx, e, part.account_id) for e in evidence if id(e.sighting) in own])
    tx.flush()


UPGRADE = Job(KIND, outbox.claiming(_open_accounts, locks_events=True))
