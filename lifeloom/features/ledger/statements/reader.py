"""The reader of uploaded statements.

A file is parsed outside any transaction, and booked a batch at a time, so that the user's other
events wait only for one batch. Booking a batch again changes nothing.
"""

from dataclasses import asdict, replace
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

from sqlalchemy.dialects.postgresql import distinct_on
from sqlmodel import col, select

from lifeloom.core.accounts.users import today, zone_of
from lifeloom.core.app import App, Tx
from lifeloom.core.errors import LifeloomError
from lifeloom.core.upserts import upsert
from lifeloom.features.ledger import booking
from lifeloom.features.ledger.models import TOPIC, Import, ImportState, KnownLayout
from lifeloom.features.ledger.money import home_currency
from lifeloom.features.ledger.statements import detection, files
from lifeloom.features.ledger.statements.blocks import Block, batches_of, line_of, store_blocks
from lifeloom.features.ledger.statements.layout import PREVIEW_ROWS
from lifeloom.features.ledger.statements.parsing import read_statements
from lifeloom.features.ledger.statements.statement import (
    Answer,
    Grid,
    PasswordError,
    QuestionError,
    Setting,
    Statement,
)
from lifeloom.services.events import stream
from lifeloom.services.events.models import Upload
from lifeloom.services.intake.reader import FileInfo, Store, in_memory
from lifeloom.services.intake.text import inspect_text, read_text

LONG_BYTES = 256 * 1024  # some thousands of rows
_MEDIA_TYPES = {
    ".csv": "text/csv",
    ".ofx": "application/x-ofx",
    ".xls": "application/vnd.ms-excel",
    ".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    ".zip": "application/zip",
}


def _book(tx: Tx, upload: Upload, blocks: list[Block], event_ids: list[UUID]) -> int:
    """Adds to `event_ids`. Returns how many of the rows so far were in the books already."""
    tx.need(Upload, upload.id, lock=True)  # it may have been undone meanwhile
    ids, added = store_blocks(tx, blocks)
    event_ids += ids
    row = tx.get(Import, upload.id)
    outcome = row.outcome if row else {}
    known: int = outcome["known"] if row and row.state == "booking" else 0
    known += sum(each.has_company and each.sighting.standing == "sure" for each in added)
    if added:
        _note(tx, upload, "booking", "", outcome | {"known": known})
    return known


def _store(
    app: App, upload: Upload, statements: list[Statement], setting: Setting, own: dict[str, bool]
) -> Store:
    """Books all batches but the last, which goes with the outcome."""
    with app.transaction(upload.user_id) as tx:
        zone = zone_of(tx)
    *earlier, last = batches_of(upload, statements, zone)
    event_ids = list[UUID]()
    for blocks in earlier:
        with app.transaction(upload.user_id, is_durable=False) as tx:
            _book(tx, upload, blocks, event_ids)
    assumed = next((each for each in statements if each.assumed_currency), statements[0])
    rows = (row for each in statements for row in each.sightings)
    outcome = {
        "own": own,
        "zone": str(setting.zone),
        "home": setting.currency_for(assumed.layout),
        "name": statements[0].name,
        "rows": len({row.identity for row in rows if row.standing == "sure"}),
        "skipped": sum(each.skipped for each in statements),
        "assumed_currency": assumed.assumed_currency,
        "checks": [
            {name: str(value) for name, value in asdict(check).items()}
            for each in statements
            for check in each.checks
        ],
    }

    def finish(tx: Tx) -> None:
        known = _book(tx, upload, last, event_ids)
        if left := set(stream.event_ids_of(tx, [upload.id])[upload.id]) - set(event_ids):
            stream.delete_events(tx, list(left))  # of an earlier reading
        _note(tx, upload, "done", assumed.layout, outcome | {"known": known})
        booking.changed(tx)

    return finish


def _withdraw(tx: Tx, upload_id: UUID, error: dict[str, str]) -> None:
    """A statement is in the books whole, or not at all."""
    if (row := tx.get(Import, upload_id)) and row.state == "booking":
        stream.delete_events(tx, stream.event_ids_of(tx, [upload_id])[upload_id])
        row.state, row.outcome = "failed", {"error": error, "own": row.outcome.get("own", {})}
        tx.flush()
        booking.changed(tx)


def _note(tx: Tx, upload: Upload, state: ImportState, layout: str, outcome: dict[str, Any]) -> None:
    label = tx.label("layout", layout) if layout else None
    row = {"state": state, "layout": label, "outcome": outcome}
    upsert(tx, Import, [{"id": upload.id, **row}], ["id"], row)
    tx.announce(TOPIC)


def _setting(tx: Tx, earlier: dict[str, Any]) -> Setting:
    """A change of zone changes neither a file that is read again, nor a layout's currency."""
    done = select(Import.layout, Import.outcome).where(Import.state == "done")
    homes = {
        layout: outcome.get("home") or outcome.get("assumed_currency")
        for layout, outcome in tx.exec(done.ext(distinct_on(col(Import.layout))))
    }
    zone = ZoneInfo(earlier["zone"]) if "zone" in earlier else zone_of(tx)
    return Setting(
        zone, today(tx), home_currency(tx), lambda layout: homes.get(tx.label("layout", layout))
    )


def _read(app: App, upload: Upload, data: bytes) -> Store:
    with app.transaction(upload.user_id) as tx:
        known = {each.label: each.answer for each in tx.exec(select(KnownLayout))}
        earlier = row.outcome if (row := tx.get(Import, upload.id)) else {}
        setting, own = _setting(tx, earlier), earlier.get("own", {})

    def answers(layout: str) -> Answer:
        return Answer.model_validate(known.get(tx.label("layout", layout), {}) | own)

    # Anyone can send a mail, so its attachment is booked only once the user says so.
    is_unclaimed = upload.is_attachment and not (upload.password or own.get("is_mine"))
    try:
        statements = read_statements(upload.filename, data, setting, answers, upload.password)
    except LifeloomError as error:
        question = error if isinstance(error, QuestionError) else None
        if is_unclaimed and not isinstance(error, PasswordError):
            preview = question.preview if question and question.topic != "columns" else []
            return lambda tx: _offer(tx, upload, preview)
        with app.transaction(upload.user_id) as tx:
            tx.need(Upload, upload.id, lock=True)
            _withdraw(tx, upload.id, error.stored())
            _note_failure(tx, upload, error, own)
        raise
    if is_unclaimed:
        rows = [[line_of(row)] for each in statements for row in each.sightings[:PREVIEW_ROWS]]
        return lambda tx: _offer(tx, upload, rows and [[upload.filename], *rows[:PREVIEW_ROWS]])
    return _store(app, upload, statements, setting, own)


def _offer(tx: Tx, upload: Upload, preview: Grid) -> None:
    if preview:
        _note(tx, upload, "question", "", {"question": "is_mine", "preview": preview})


def _note_failure(tx: Tx, upload: Upload, error: LifeloomError, own: dict[str, bool]) -> None:
    outcome: dict[str, Any] = {"error": error.stored(), "own": own}
    if isinstance(error, QuestionError):
        outcome |= {"question": error.topic, "preview": error.preview}
        _note(tx, upload, "question", error.layout, outcome)
    else:
        _note(tx, upload, "password" if isinstance(error, PasswordError) else "failed", "", outcome)


def _inspect(name: str, data: bytes) -> FileInfo:
    media_type = _MEDIA_TYPES.get(files.suffix_of(name), "application/octet-stream")
    return FileInfo(media_type, effort="long" if len(data) > LONG_BYTES else "usual")


READER = replace(in_memory(detection.is_statement, _inspect, _read), withdraw=_withdraw)
# A table of anything else is kept as a document.
OTHER_TABLES = in_memory(detection.is_text_table, inspect_text, read_text)
