"""Takes files in, and reads them in the background."""

import hashlib
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import PureWindowsPath
from uuid import UUID

from sqlalchemy.dialects.postgresql import insert
from sqlmodel import col

from lifeloom.accounts.users import zone_of
from lifeloom.captures import documents, screenshots
from lifeloom.captures.file_names import time_in_name
from lifeloom.captures.limits import MAX_UPLOAD_BYTES, too_large
from lifeloom.captures.reader import Reader
from lifeloom.core import clock, tasks
from lifeloom.core.app import App, Tx
from lifeloom.core.errors import InvalidError, UnsupportedError
from lifeloom.core.tasks import Job, Task
from lifeloom.events.models import Upload

READERS: list[Reader] = [screenshots.READER, documents.PDF_READER, documents.TEXT_READER]
ORIGINAL = "original"
_EARLIEST = datetime(1971, 1, 1, tzinfo=UTC)  # anything before is an unset clock


@dataclass(frozen=True)
class Accepted:
    id: UUID
    duplicate: bool


def accept(tx: Tx, filename: str, data: bytes, modified_at: datetime | None = None) -> Accepted:
    """Store a file. `modified_at` dates it when neither its content nor its name does."""
    filename = PureWindowsPath(filename).name[-255:] or "upload"
    if not data:
        raise InvalidError("The file is empty. Save or export it again, then upload it.")
    if len(data) > MAX_UPLOAD_BYTES:
        raise too_large()
    info = _reader_for(filename, data).inspect(filename, data)
    upload = Upload(
        user_id=tx.user_id,
        digest=tx.digest("upload", hashlib.sha256(data).digest()),
        filename=filename,
        media_type=info.media_type,
        size=len(data),
        occurred_at=_first_plausible(tx, info.created_at, time_in_name(filename), modified_at),
    )
    # Updating a column to itself makes the statement return the row that is already there.
    statement = insert(Upload).on_conflict_do_update(
        index_elements=["user_id", "digest"], set_={"size": Upload.size}
    )
    stored_id = (
        tx.connection()
        .execute(statement.returning(col(Upload.id)), upload.model_dump())
        .scalar_one()
    )
    if stored_id == upload.id:
        tx.app.files.write(tx.user_id, upload.id, ORIGINAL, data)
        tasks.enqueue(tx, READ.kind, [upload.id])
    return Accepted(stored_id, duplicate=stored_id != upload.id)


def _reader_for(filename: str, data: bytes) -> Reader:
    for reader in READERS:
        if reader.accepts(filename, data):
            return reader
    raise UnsupportedError(
        "That kind of file is not supported. Upload a PNG, JPEG, WebP, GIF or HEIC image, a PDF, "
        "or a .txt or .md file."
    )


def _first_plausible(tx: Tx, *moments: datetime | None) -> datetime:
    now = clock.now()
    for moment in moments:
        if moment and _EARLIEST < (dated := clock.aware(moment, zone_of(tx))) < now + timedelta(1):
            return dated
    return now


def _read(app: App, due: list[Task]) -> None:
    [task] = due
    with app.transaction(task.user_id) as tx:
        upload = tx.need(Upload, task.subject)
    data = app.files.read(task.user_id, upload.id, ORIGINAL)
    store = _reader_for(upload.filename, data).read(app, upload, data)
    with app.transaction(task.user_id) as tx:
        if tasks.finish(tx, due):
            store(tx)


READ = Job("read", _read, batch=16, lanes=2)
