"""The reader of uploaded statements.

Rows become quiet events by the month, in blocks: search finds and cites every row, at a small part
of what an event for each would cost.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import batched
from typing import Any

from sqlmodel import col, select, update

from lifeloom.core.accounts.users import today, zone_of
from lifeloom.core.app import App, Tx
from lifeloom.core.errors import LifeloomError
from lifeloom.core.upserts import upsert
from lifeloom.features.ledger.booking import book
from lifeloom.features.ledger.models import TOPIC, Import, ImportState, KnownLayout
from lifeloom.features.ledger.money import home_currency
from lifeloom.features.ledger.sighting import Sighting
from lifeloom.features.ledger.statements import detection, files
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
from lifeloom.services.events.models import Event, Upload
from lifeloom.services.events.stream import Draft
from lifeloom.services.intake.reader import SOURCE, FileInfo, Store, in_memory
from lifeloom.services.intake.text import inspect_text, read_text
from lifeloom.services.search.index import record

KIND = "statement"
ROWS_AN_EVENT = 1000
_MEDIA_TYPES = {
    ".csv": "text/csv",
    ".ofx": "application/x-ofx",
    ".xls": "application/vnd.ms-excel",
    ".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    ".zip": "application/zip",
}


def _blocks(
    upload: Upload, statements: list[Statement]
) -> Iterator[tuple[Draft, Sequence[Sighting]]]:
    for index, statement in enumerate(statements):
        months = defaultdict[tuple[int, int], list[Sighting]](list)
        for each in sorted(statement.sightings, key=lambda each: each.occurred_at):
            months[each.occurred_at.year, each.occurred_at.month].append(each)
        for (year, month), rows in months.items():
            for part, block in enumerate(batched(rows, ROWS_AN_EVENT)):
                draft = Draft(
                    source=SOURCE,
                    external_id=f"{upload.id} {index} {year}-{month:02} {part}",
                    kind=KIND,
                    title=f"{statement.name or upload.filename} {year}-{month:02}",
                    text="\n".join(map(_line, block)),
                    occurred_at=block[-1].occurred_at,
                    upload_id=upload.id,
                    quiet=True,
                )
                yield draft, block


def _line(row: Sighting) -> str:
    figure = f"{'+' if row.direction == 'in' else '-'}{row.amount} {row.currency}"
    state = "" if row.standing == "sure" else " ✕"
    return f"{row.occurred_at.date()} {row.merchant} {figure}{state} {row.note}".rstrip()


def _store(tx: Tx, upload: Upload, statements: list[Statement], own: dict[str, bool]) -> None:
    blocks = list(_blocks(upload, statements))
    ids = record(tx, [draft for draft, _ in blocks]).ids
    if left := set(stream.event_ids_of(tx, [upload.id])[upload.id]) - set(ids):
        stream.delete_events(tx, list(left))  # of an earlier reading
    # A statement is a record that people keep, so retention spares it.
    tx.exec(update(Event).where(col(Event.id).in_(ids)).values(pinned=True))
    rows = [(id_, row) for id_, (_, block) in zip(ids, blocks, strict=True) for row in block]
    added = book(tx, rows, reread=ids)
    assumed = next((each for each in statements if each.assumed_currency), statements[0])
    outcome = {
        "own": own,
        "name": statements[0].name,
        "rows": len({row.identity for _, row in rows if row.standing == "sure"}),
        "known": sum(each.has_company and each.sighting.standing == "sure" for each in added),
        "skipped": sum(each.skipped for each in statements),
        "assumed_currency": assumed.assumed_currency,
        "checks": [
            {name: str(value) for name, value in asdict(check).items()}
            for each in statements
            for check in each.checks
        ],
    }
    _note(tx, upload, "done", assumed.layout, outcome)


def _note(tx: Tx, upload: Upload, state: ImportState, layout: str, outcome: dict[str, Any]) -> None:
    label = tx.label("layout", layout) if layout else None
    row = {"state": state, "layout": label, "outcome": outcome}
    upsert(tx, Import, [{"id": upload.id, **row}], ["id"], row)
    tx.announce(TOPIC)


def _read(app: App, upload: Upload, data: bytes) -> Store:
    with app.transaction(upload.user_id) as tx:
        setting = Setting(zone_of(tx), today(tx), home_currency(tx))
        known = {each.label: each.answer for each in tx.exec(select(KnownLayout))}
        earlier = tx.get(Import, upload.id)
    own = earlier.outcome.get("own", {}) if earlier else {}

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
            _note_failure(tx, upload, error, own)
        raise
    if is_unclaimed:
        rows = [[_line(row)] for each in statements for row in each.sightings[:PREVIEW_ROWS]]
        return lambda tx: _offer(tx, upload, rows and [[upload.filename], *rows[:PREVIEW_ROWS]])
    return lambda tx: _store(tx, upload, statements, own)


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
    return FileInfo(_MEDIA_TYPES.get(files.suffix_of(name), "application/octet-stream"))


READER = in_memory(detection.is_statement, _inspect, _read)
# A table of anything else is kept as a document.
OTHER_TABLES = in_memory(detection.is_text_table, inspect_text, read_text)
