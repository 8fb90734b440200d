"""The reader of uploaded statements.

A file is parsed outside any transaction, and booked a batch at a time, so that the user's other
events wait only for one batch. Booking a batch again changes nothing.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any
from uuid import UUID

from sqlmodel import select

from lifeloom.core.accounts.users import zone_of
from lifeloom.core.app import App, Tx
from lifeloom.core.errors import InvalidError, LifeloomError, PasswordError
from lifeloom.features.ledger import booking
from lifeloom.features.ledger.accounts import upgrading
from lifeloom.features.ledger.models import TOPIC, Import, ImportState
from lifeloom.features.ledger.statements import detection, files, filing
from lifeloom.features.ledger.statements.blocks import (
    KIND,
    Block,
    batches_of,
    line_of,
    store_blocks,
)
from lifeloom.features.ledger.statements.opening import Opening, Placed
from lifeloom.features.ledger.statements.statement import Statement
from lifeloom.services.events import stream
from lifeloom.services.events.models import Event, Upload
from lifeloom.services.intake import pdfs
from lifeloom.services.intake.reader import FileInfo, Store, in_memory
from lifeloom.services.intake.text import inspect_text, read_text, storing

ROWS_KEPT = 8  # of a waiting file, and of the rows left out, to show without reading it again
LONG_BYTES = 256 * 1024  # some thousands of rows
_MEDIA_TYPES = {
    ".csv": "text/csv",
    ".ofx": "application/x-ofx",
    ".xls": "application/vnd.ms-excel",
    ".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    ".zip": "application/zip",
}
_TABLE_TYPES = set(_MEDIA_TYPES.values()) - {"application/zip"}  # other features read zips too
_SHARED = """
    SELECT count(*) FROM ledger_evidence own JOIN ledger_entries e ON e.id = own.entry_id
    WHERE event_id = ANY(%s) AND state = 'booked'
    AND EXISTS (SELECT FROM ledger_evidence WHERE entry_id = own.entry_id AND id < own.id)
"""


def _read(app: App, upload: Upload, data: bytes) -> Store:
    with app.transaction(upload.user_id) as tx:
        tx.lock_events()
        upgrading.catch_up(tx)
        outcome = row.outcome if (row := tx.get(Import, upload.id)) else {}
    # Anyone can send a mail, so its attachment is booked only once the user says so.
    is_unclaimed = upload.is_attachment and not (upload.password or outcome.get("is_mine"))
    opening = Opening(app, upload, outcome)
    try:
        if is_pdf := pdfs.is_pdf(data):  # searchable, whatever becomes of its rows
            store = storing(upload, pdfs.text_of(app, data, upload.password))
            with app.transaction(upload.user_id) as tx:
                tx.need(Upload, upload.id, lock=True)
                store(tx)
        if not (placed := opening.read(data)):
            return _as_document(upload, None if is_pdf else _text_of(upload, data))
    except LifeloomError as error:
        is_locked = isinstance(error, PasswordError)
        if is_unclaimed and not is_locked:
            return lambda tx: None
        with app.transaction(upload.user_id) as tx:
            tx.need(Upload, upload.id, lock=True)
            _withdraw(tx, upload.id, error.stored())
            _note(tx, upload.id, "password" if is_locked else "failed", error=error.stored())
        raise
    if is_unclaimed:
        return lambda tx: _ask(tx, upload, placed, None)
    return _store(app, opening)


def _text_of(upload: Upload, data: bytes) -> Store:
    if files.is_archive(upload.filename, data):
        raise InvalidError(
            "No table with dates and amounts was found. Upload a statement as your bank or "
            "payment app exports it."
        )
    sheets = ("\n".join(", ".join(filter(None, r)) for r in grid) for grid in files.grids_of(data))
    return storing(upload, "\n\n".join(sheets))


def _as_document(upload: Upload, store: Store | None) -> Store:
    def finish(tx: Tx) -> None:
        if store:
            store(tx)
        if not upload.is_attachment:
            _note(tx, upload.id, "document")

    return finish


def _ask(tx: Tx, upload: Upload, placed: list[Placed], error: LifeloomError | None) -> None:
    """With no `error`, only whether the file is the user's."""
    doubts = {
        each.part.key: [
            *(() if error else ["is_mine"]),
            *each.statement.doubts,
            *(() if each.proposal.is_sure else ["account"]),
        ]
        for each in placed
    }
    first = next((each for each in placed if each.is_doubtful), placed[0]).statement
    rows = [[upload.filename], *([line_of(row)] for row in first.sightings[:ROWS_KEPT])]
    _note(
        *(tx, upload.id, "question"),
        error=error and error.stored(),
        doubts=doubts,
        shapes=_shapes(placed),
        preview=[first.headings, *first.rows[:ROWS_KEPT]] if first.rows else rows,
    )


def _shapes(placed: list[Placed]) -> list[tuple[str, int]]:
    return [(each.part.key, len(each.statement.headings)) for each in placed]


def _begin(tx: Tx, opening: Opening) -> InvalidError | None:
    """Settles the accounts, under the lock. Gives the error of a file that must wait."""
    upload = tx.need(Upload, opening.upload.id, lock=True)
    tx.lock_events()
    with tx.no_autoflush:
        placed = opening.place(tx)
        filing.wait_for_overlaps(tx, upload.id, placed)
    if any(each.is_doubtful for each in placed):
        tx.expunge_all()  # no account learns from a file that is not booked
        error = InvalidError(
            "Nothing is booked yet, because the statement can be read in more than one way. Check "
            "it under Money, Imports, or with `lifeloom ledger check $id`.",
            id=upload.id,
        )
        _ask(tx, upload, placed, error)
        return error
    told = filing.file_under_accounts(tx, upload.id, placed)
    row = tx.get(Import, upload.id)
    is_resumed = row is not None and row.state == "booking"
    _note(
        *(tx, upload.id, "booking"),
        parts=[each.part.model_dump(mode="json") for each in placed],
        shapes=_shapes(placed),
        zone=str(opening.setting.zone),
        is_rebooking=bool(row and "parts" in row.outcome)
        and (not is_resumed or opening.outcome.get("is_rebooking")),
    )
    if row is None or row.outcome.get("told") == opening.outcome.get("told"):
        _note(tx, upload.id, "booking", told=told, chosen={})  # unless a newer answer has come
    return None


def _store(app: App, opening: Opening) -> Store:
    """Books all batches but the last, which goes with the outcome."""
    upload, statements = opening.upload, opening.statements
    with app.transaction(upload.user_id, is_durable=False) as tx:
        zone, error = zone_of(tx), _begin(tx, opening)
        is_rebooking = tx.need(Import, upload.id).outcome.get("is_rebooking")
    if error:
        raise error
    batches = batches_of(upload, statements, zone)
    # Rows may change months, so a file that is in the books is booked anew in one step.
    *earlier, last = [[block for each in batches for block in each]] if is_rebooking else batches
    event_ids = list[UUID]()
    for blocks in earlier:
        with app.transaction(upload.user_id, is_durable=False) as tx:
            _book(tx, upload, blocks, event_ids)
    counts = _counts(statements)

    def finish(tx: Tx) -> None:
        before = _block_ids(tx, upload.id)
        _book(tx, upload, last, event_ids, before if is_rebooking else [])
        stream.delete_events(tx, list(set(before) - set(event_ids)))  # of an earlier reading
        _note(tx, upload.id, "done", **counts)
        booking.changed(tx)

    return finish


def _block_ids(tx: Tx, upload_id: UUID) -> list[UUID]:
    """Of its events but a PDF's text."""
    own = select(Event.id).where(Event.upload_id == upload_id, Event.kind == KIND)
    return list(tx.exec(own))


def _book(
    tx: Tx,
    upload: Upload,
    blocks: list[Block],
    event_ids: list[UUID],
    replaced: Sequence[UUID] = (),
) -> None:
    """Adds to `event_ids`, and counts the rows that were in the books already."""
    tx.need(Upload, upload.id, lock=True)  # it may have been undone meanwhile
    ids, added = store_blocks(tx, blocks, replaced)
    event_ids += ids
    if replaced:
        known = tx.sql(_SHARED, ids).scalar_one()
    else:
        known = tx.need(Import, upload.id).outcome.get("known", 0)
        known += sum(each.has_company and each.sighting.standing == "sure" for each in added)
    _note(tx, upload.id, "booking", known=known)


def _counts(statements: list[Statement]) -> dict[str, Any]:
    left_out = [row for each in statements for row in each.left_out]
    rows = (row for each in statements for row in each.sightings if row.standing == "sure")
    return {
        "rows": len({(row.account_id, row.identity) for row in rows}),
        "skipped": len(left_out),
        "left_out": list(map(asdict, left_out[:ROWS_KEPT])),
        "assumed_currency": next(filter(None, (e.assumed_currency for e in statements)), None),
        "checks": [
            {name: str(value) for name, value in asdict(check).items()}
            for each in statements
            for check in each.checks
        ],
    }


def _withdraw(tx: Tx, upload_id: UUID, error: dict[str, str]) -> None:
    """A statement is in the books whole, or not at all. One that was there stays as it was."""
    row, upload = tx.get(Import, upload_id), tx.get(Upload, upload_id)
    is_table = upload and upload.media_type in _TABLE_TYPES and not upload.is_attachment
    if row and row.state == "booking":
        if not row.outcome.get("is_rebooking"):
            stream.delete_events(tx, _block_ids(tx, upload_id))
            row.outcome = {n: v for n, v in row.outcome.items() if n not in ("parts", "known")}
        _note(tx, upload_id, "failed", error=error)
        booking.changed(tx)
    elif is_table and (row is None or row.state == "unread"):
        _note(tx, upload_id, "failed", error=error)


def _note(tx: Tx, upload_id: UUID, state: ImportState, **facts: Any) -> None:
    """A question and an error last only as long as their state."""
    row = tx.get(Import, upload_id) or Import(
        id=upload_id, user_id=tx.user_id, state=state, outcome={}
    )
    kept = {n: v for n, v in row.outcome.items() if n not in ("error", "doubts", "preview")}
    row.state, row.outcome = state, kept | facts
    tx.add(row)
    tx.flush()
    tx.announce(TOPIC)


def _inspect(name: str, data: bytes) -> FileInfo:
    if pdfs.is_pdf(data):
        with suppress(PasswordError):  # which is asked for once it is stored
            return pdfs.inspect_pdf(name, data)
        return FileInfo("application/pdf")
    media_type = _MEDIA_TYPES.get(files.suffix_of(name), "application/octet-stream")
    return FileInfo(media_type, effort="long" if len(data) > LONG_BYTES else "usual")


def _read_other_table(app: App, upload: Upload, data: bytes) -> Store:
    with app.transaction(upload.user_id) as tx:
        told = row.outcome.get("told", {}) if (row := tx.get(Import, upload.id)) else {}
    if any("columns" in each for each in told.values()):  # the user says that it is a statement
        return _read(app, upload, data)
    return _as_document(upload, read_text(app, upload, data))


READER = replace(in_memory(detection.is_statement, _inspect, _read), withdraw=_withdraw)
OTHER_TABLES = in_memory(detection.is_text_table, inspect_text, _read_other_table)
