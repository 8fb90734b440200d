"""Takes files in, and reads them in the background."""

import hashlib
import io
import os
from dataclasses import dataclass
from datetime import datetime
from pathlib import PureWindowsPath
from typing import IO
from uuid import UUID

from sqlalchemy.dialects.postgresql import insert
from sqlmodel import col

from lifeloom.core import clock, outbox
from lifeloom.core.accounts.users import first_plausible
from lifeloom.core.app import App, Tx
from lifeloom.core.errors import InvalidError, UnsupportedError
from lifeloom.core.file_parts import PART_BYTES
from lifeloom.core.outbox import Job, Task
from lifeloom.core.upload_limits import MAX_UPLOAD_BYTES, check_size, too_large
from lifeloom.services.events.models import Upload
from lifeloom.services.intake.file_names import time_in_name
from lifeloom.services.intake.originals import open_original, write_original
from lifeloom.services.intake.reader import (
    READ_KIND,
    READ_LARGE_KIND,
    Reader,
    StreamReader,
    readers,
)
from lifeloom.services.intake.views import retry_upload


@dataclass(frozen=True)
class Accepted:
    id: UUID
    duplicate: bool


def accept(
    tx: Tx,
    filename: str,
    content: bytes | IO[bytes],
    modified_at: datetime | None = None,
    password: str | None = None,
    *,
    is_attachment: bool = False,
    quiet: bool = False,
) -> Accepted:
    """Store a file. `modified_at` dates it when neither its content nor its name does."""
    filename = PureWindowsPath(filename).name[-255:] or "upload"
    file = io.BytesIO(content) if isinstance(content, bytes) else content
    if not (size := file.seek(0, os.SEEK_END)):
        raise InvalidError("The file is empty. Save or export it again, then upload it.")
    check_size(filename, size)
    if size <= MAX_UPLOAD_BYTES:
        file = io.BytesIO(_rewound(file).read())
    info = _reader_for(filename, file, size).inspect(filename, _rewound(file))
    dated = first_plausible(tx, info.created_at, time_in_name(filename), modified_at)
    upload = Upload(
        user_id=tx.user_id,
        digest=tx.digest("upload", _sha256(_rewound(file))),
        filename=filename,
        media_type=info.media_type,
        size=size,
        occurred_at=dated or clock.now(),
        password=password or None,
        is_attachment=is_attachment,
        quiet=quiet,
    )
    # A file that the user also uploaded no longer goes with its mail.
    statement = insert(Upload).on_conflict_do_update(
        index_elements=["user_id", "digest"],
        set_={"is_attachment": col(Upload.is_attachment) & is_attachment},
    )
    stored_id = (
        tx.connection()
        .execute(statement.returning(col(Upload.id)), upload.model_dump())
        .scalar_one()
    )
    if stored_id == upload.id:
        write_original(tx.app, upload, file)
        outbox.enqueue(tx, READ_KIND if size <= MAX_UPLOAD_BYTES else READ_LARGE_KIND, [upload.id])
    elif password:
        retry_upload(tx, stored_id, password)
    return Accepted(stored_id, duplicate=stored_id != upload.id)


def attach(tx: Tx, filename: str, data: bytes, sent_at: datetime, quiet: bool) -> UUID:
    return accept(tx, filename, data, sent_at, is_attachment=True, quiet=quiet).id


def _reader_for(filename: str, file: IO[bytes], size: int) -> StreamReader:
    is_small = size <= MAX_UPLOAD_BYTES
    for each in readers():
        if is_small or isinstance(each, StreamReader):
            reader = each.on_files() if isinstance(each, Reader) else each
            if reader.accepts(filename, _rewound(file)):
                return reader
    if not is_small:
        raise too_large()
    raise UnsupportedError(
        "That kind of file is not supported. Upload an image, a PDF, text or Markdown, mail "
        "(.eml, mbox), a calendar (.ics), a bank or payment statement, or a health export."
    )


def _rewound(file: IO[bytes]) -> IO[bytes]:
    file.seek(0)
    return file


def _sha256(file: IO[bytes]) -> bytes:
    digest = hashlib.sha256()
    while part := file.read(PART_BYTES):
        digest.update(part)
    return digest.digest()


def _read(app: App, due: list[Task]) -> None:
    [task] = due
    with app.transaction(task.user_id) as tx:
        upload = tx.need(Upload, task.subject)
    file = open_original(app, upload)
    store = _reader_for(upload.filename, file, upload.size).read(app, upload, _rewound(file))
    with app.transaction(task.user_id) as tx:
        if outbox.finish(tx, due):
            store(tx)


READ = Job(READ_KIND, _read, batch=16, lanes=2)
READ_LARGE = Job(READ_LARGE_KIND, _read)  # apart, so that it holds up no small file
