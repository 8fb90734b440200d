"""Imports as the user sees them, and the user's answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Any, Literal
from uuid import UUID

from sqlmodel import col, select

from lifeloom.core.accounts.users import language_for
from lifeloom.core.app import Tx
from lifeloom.core.errors import ConflictError
from lifeloom.core.language import explain_stored
from lifeloom.core.outbox import Task
from lifeloom.core.paging import Page, Paging, page_of
from lifeloom.features.ledger.models import TOPIC, Import, KnownLayout
from lifeloom.features.ledger.statements.statement import FOR_ONE_FILE, Answer, Check, Grid, Topic
from lifeloom.services.events.models import Upload
from lifeloom.services.intake.reader import queue_reading


@dataclass(frozen=True)
class ImportView:
    id: UUID  # of the upload
    filename: str
    created_at: datetime
    state: Literal["pending", "done", "question", "password", "failed"]
    name: str
    rows: int  # payments read
    known: int  # of those, already in the books
    skipped: int
    assumed_currency: str | None
    checked: int  # totals that the file states
    disagreements: list[Check]
    error: str | None
    question: Topic | None
    preview: Grid  # the headings, then some rows


def list_imports(tx: Tx, paging: Paging) -> Page[ImportView]:
    page = page_of(tx, select(Import), paging)
    return Page(_views(tx, page.items), page.next_cursor)


def view_import(tx: Tx, import_id: UUID) -> ImportView:
    return _views(tx, [tx.need(Import, import_id)])[0]


def _views(tx: Tx, rows: Sequence[Import]) -> list[ImportView]:
    ids = [row.id for row in rows]
    names = dict(tx.exec(select(Upload.id, Upload.filename).where(col(Upload.id).in_(ids))).all())
    running = select(Task.subject).where(col(Task.subject).in_(ids))
    pending = set(tx.exec(running))
    return [_view(tx, row, names.get(row.id, ""), row.id in pending) for row in rows]


def _view(tx: Tx, row: Import, filename: str, is_pending: bool) -> ImportView:
    outcome = row.outcome
    checks = [
        Check(each["what"], Decimal(each["stated"]), Decimal(each["found"]))
        for each in outcome.get("checks", [])
    ]
    error = outcome.get("error")
    return ImportView(
        row.id,
        filename,
        row.created_at,
        "pending" if is_pending or row.state == "booking" else row.state,
        outcome.get("name", ""),
        outcome.get("rows", 0),
        outcome.get("known", 0),
        outcome.get("skipped", 0),
        outcome.get("assumed_currency"),
        len(checks),
        [each for each in checks if each.stated != each.found],
        explain_stored(language_for(tx), error),
        outcome.get("question"),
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
    """Remember the answer, and read again this file and those that wait with the same layout."""
    tx.serialise("layouts")
    row = tx.need(Import, import_id)
    given = answer.model_dump(mode="json", exclude_none=True)
    own = {name: given.pop(name) for name in FOR_ONE_FILE & given.keys()}
    row.outcome = row.outcome | {"own": row.outcome.get("own", {}) | own}
    for upload_id in (row.id, *(_remember(tx, row.layout, given) if given else ())):
        queue_reading(tx, tx.need(Upload, upload_id))
    tx.announce(TOPIC)


def _remember(tx: Tx, layout: int | None, answer: dict[str, Any]) -> Sequence[UUID]:
    """Gives the imports that wait with this layout."""
    if layout is None:
        raise ConflictError(
            "This import has no columns to ask about. Undo it, and upload it again."
        )
    known = tx.exec(select(KnownLayout).where(KnownLayout.label == layout)).first()
    known = known or KnownLayout(user_id=tx.user_id, label=layout, answer={})
    known.answer = known.answer | answer
    tx.add(known)
    return tx.exec(
        select(Import.id).where(Import.layout == layout, Import.state == "question")
    ).all()
