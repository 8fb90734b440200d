"""Imports as the user sees them, and the user's answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from typing import Literal
from uuid import UUID

from sqlmodel import col, select

from lifeloom.core.accounts.users import language_for
from lifeloom.core.app import Tx
from lifeloom.core.errors import gone
from lifeloom.core.language import explain_stored, translate
from lifeloom.core.outbox import Task
from lifeloom.core.paging import Page, Paging, page_of
from lifeloom.features.ledger.accounts import listing
from lifeloom.features.ledger.accounts.parts import parts_in
from lifeloom.features.ledger.models import TOPIC, Import
from lifeloom.features.ledger.statements.answers import Answer, answered
from lifeloom.features.ledger.statements.statement import Check, Grid, LeftOut
from lifeloom.features.ledger.statements.wording import DOUBT_TEXTS, GROUNDS
from lifeloom.services.events.models import Upload
from lifeloom.services.intake import originals
from lifeloom.services.intake.reader import READ_KINDS, queue_reading

Topic = Literal["columns", "date_order", "positive", "skip_unreadable", "is_mine", "account"]
_TOPICS: dict[str, Topic] = {  # any other doubt is settled by confirming the file
    "columns": "columns",
    "date_order": "date_order",
    "positive": "positive",
    "is_mine": "is_mine",
    "account": "account",
}


@dataclass(frozen=True)
class PartView:
    account_id: str
    account: str
    first_day: date | None
    last_day: date | None
    proved_by: list[str]  # its proofs, or else "known", "plain" or "told"


@dataclass(frozen=True)
class ImportView:
    id: UUID  # of the upload
    filename: str
    created_at: datetime
    state: Literal["pending", "done", "question", "password", "failed", "document"]
    name: str  # of its accounts
    parts: list[PartView]  # the statements in it that are booked
    grounds: list[str]  # what proved them, in words
    rows: int  # payments read
    known: int  # of those, already in the books
    skipped: int
    left_out: list[LeftOut]  # the first of those skipped; the preview has them all
    assumed_currency: str | None
    checked: int  # totals that the file states
    disagreements: list[Check]
    error: str | None
    question: Topic | None  # the first of the doubts
    doubts: list[str]  # in words
    preview: Grid  # the headings, then some rows


def list_imports(tx: Tx, paging: Paging) -> Page[ImportView]:
    page = page_of(tx, select(Import).where(Import.state != "unread"), paging)
    return Page(_views(tx, page.items), page.next_cursor)


def need_import(tx: Tx, import_id: UUID) -> Import:
    if (row := tx.need(Import, import_id)).state == "unread":
        raise gone()
    return row


def view_import(tx: Tx, import_id: UUID) -> ImportView:
    return _views(tx, [need_import(tx, import_id)])[0]


def imports_of(tx: Tx, account_id: UUID) -> list[ImportView]:
    rows = tx.exec(select(Import).order_by(col(Import.id).desc()))
    own = [r for r in rows if any(each.account_id == str(account_id) for each in parts_in(r))]
    return _views(tx, own)


def _views(tx: Tx, rows: Sequence[Import]) -> list[ImportView]:
    ids, accounts = [row.id for row in rows], listing.names(tx)
    names = dict(tx.exec(select(Upload.id, Upload.filename).where(col(Upload.id).in_(ids))).all())
    running = select(Task.subject).where(col(Task.subject).in_(ids), col(Task.kind).in_(READ_KINDS))
    pending = set(tx.exec(running))
    return [_view(tx, row, names.get(row.id, ""), row.id in pending, accounts) for row in rows]


def _view(
    tx: Tx, row: Import, filename: str, is_pending: bool, accounts: dict[str, str]
) -> ImportView:
    outcome, language, booked = row.outcome, language_for(tx), parts_in(row)
    checks = [
        Check(each["what"], Decimal(each["stated"]), Decimal(each["found"]))
        for each in outcome.get("checks", [])
    ]
    grounds: list[Sequence[str]] = [each.proofs or [each.verdict or ""] for each in booked]
    parts = [
        PartView(
            e.account_id, accounts.get(e.account_id, ""), e.first, e.last, [g for g in own if g]
        )
        for e, own in zip(booked, grounds, strict=True)
    ]
    doubts = list(dict.fromkeys(d for own in outcome.get("doubts", {}).values() for d in own))
    said = dict.fromkeys(GROUNDS[each] for own in grounds for each in own if each in GROUNDS)
    return ImportView(
        row.id,
        filename,
        row.created_at,
        "pending" if is_pending or row.state in ("booking", "unread") else row.state,
        ", ".join(dict.fromkeys(each.account for each in parts)),
        parts,
        [translate(language, each) for each in said],
        outcome.get("rows", 0),
        outcome.get("known", 0),
        outcome.get("skipped", 0),
        [LeftOut(**each) for each in outcome.get("left_out", [])],
        outcome.get("assumed_currency"),
        len(checks),
        [each for each in checks if each.stated != each.found],
        explain_stored(language, outcome.get("error")),
        _TOPICS.get(doubts[0], "skip_unreadable") if doubts else None,
        [translate(language, DOUBT_TEXTS[each]) for each in doubts],
        outcome.get("preview", []),
    )


def is_booking(tx: Tx) -> bool:
    """Whether some statement is partly in the books."""
    return tx.exec(select(Import.id).where(Import.state == "booking")).first() is not None


def count_waiting(tx: Tx) -> int:
    """Imports that need an answer or a password."""
    waiting = select(Import.id).where(col(Import.state).in_(["question", "password"]))
    return len(tx.exec(waiting).all())


def answer_import(tx: Tx, import_id: UUID, answer: Answer) -> None:
    """Read the file again, with this answer."""
    upload = tx.need(Upload, import_id, lock=True)
    row = tx.need(Import, import_id)
    if not upload.size:
        raise originals.removed()
    row.outcome = answered(row.outcome, answer)
    queue_reading(tx, upload)
    tx.announce(TOPIC)


def choose_account(tx: Tx, upload_id: UUID, account: str) -> None:
    """For a file that was just uploaded, in case it is a statement."""
    if tx.get(Import, upload_id):
        answer_import(tx, upload_id, Answer(account=account))
    else:
        outcome = answered({}, Answer(account=account))
        tx.add(Import(id=upload_id, user_id=tx.user_id, state="unread", outcome=outcome))
