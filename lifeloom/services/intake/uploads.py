"""Takes files in."""

import hashlib
import io
import os
import shutil
from dataclasses import dataclass
from datetime import datetime
from pathlib import PureWindowsPath
from typing import IO
from uuid import UUID

from sqlalchemy.dialects.postgresql import insert
from sqlmodel import col

from lifeloom.core import clock
from lifeloom.core.accounts import quota
from lifeloom.core.accounts.users import first_plausible
from lifeloom.core.app import Tx
from lifeloom.core.errors import InvalidError
from lifeloom.core.file_parts import PART_BYTES
from lifeloom.core.offers import offered
from lifeloom.core.outbox import Urgency
from lifeloom.core.upload_limits import MAX_UPLOAD_BYTES, check_size
from lifeloom.services.events.models import Upload
from lifeloom.services.hooks import AfterSentAgain
from lifeloom.services.intake.file_names import time_in_name
from lifeloom.services.intake.originals import write_original
from lifeloom.services.intake.reader import queue_reading
from lifeloom.services.intake.reading import reader_for, rewound
from lifeloom.services.intake.views import retry_upload

LONG_BYTES = 2 * 1024 * 1024  # any larger file but an image is an import
MAX_SENDERS = 20  # of one file; past that, the first and the latest are kept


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
    is_from_phones: bool = False,
    quiet: bool = False,
    is_bulk: bool = False,
) -> Accepted:
    """Store a file. `modified_at` dates it when neither its content nor its name does."""
    filename = PureWindowsPath(filename).name[-255:] or "upload"
    file = io.BytesIO(content) if isinstance(content, bytes) else content
    if not (size := file.seek(0, os.SEEK_END)):
        raise InvalidError("The file is empty. Save or export it again, then upload it.")
    check_size(filename, size)
    if size <= MAX_UPLOAD_BYTES:
        file = io.BytesIO(content if isinstance(content, bytes) else _all_of(file))
    elif isinstance(file, io.RawIOBase):
        file = io.BufferedReader(file)
    info = reader_for(filename, file, size).inspect(filename, rewound(file))
    dated = first_plausible(tx, info.created_at, time_in_name(filename), modified_at)
    upload = Upload(
        user_id=tx.user_id,
        digest=digest_of(tx, rewound(file)),
        filename=filename,
        media_type=info.media_type,
        size=size,
        occurred_at=dated or clock.now(),
        password=password or None,
        is_attachment=is_attachment,
        is_from_phones=is_from_phones,
        quiet=quiet,
    )
    upload.is_import = info.effort == "long" or (size > LONG_BYTES and not upload.is_image)
    # A file that also came another way no longer goes with its mail or its phone.
    statement = insert(Upload).on_conflict_do_update(
        index_elements=["user_id", "digest"],
        set_={
            "is_attachment": col(Upload.is_attachment) & is_attachment,
            "is_from_phones": col(Upload.is_from_phones) & is_from_phones,
        },
    )
    stored_id = (
        tx.connection()
        .execute(statement.returning(col(Upload.id)), upload.model_dump())
        .scalar_one()
    )
    if stored_id == upload.id:
        if not is_attachment:  # which is counted with its mail
            quota.check(tx)
        write_original(tx.app, upload, file)
        urgency = Urgency.QUICK if info.effort == "quick" and not is_attachment else Urgency.USUAL
        queue_reading(tx, upload, Urgency.BULK if is_bulk or quiet else urgency)
    elif password:
        retry_upload(tx, stored_id, password)
    elif not is_attachment:
        _sent_again(tx, stored_id)
    return Accepted(stored_id, duplicate=stored_id != upload.id)


def attach(tx: Tx, filename: str, data: bytes, sent_at: datetime, quiet: bool, sender: str) -> UUID:
    accepted = accept(tx, filename, data, sent_at, is_attachment=True, quiet=quiet)
    upload, sender = tx.need(Upload, accepted.id), "".join(sender.lower().split())
    if sender not in upload.senders:
        upload.sender = "\n".join([*upload.senders[:MAX_SENDERS], sender])
        if accepted.duplicate:
            _sent_again(tx, upload.id)
    return accepted.id


def _sent_again(tx: Tx, upload_id: UUID) -> None:
    for hook in offered(AfterSentAgain):
        hook.run(tx, upload_id)


def _all_of(file: IO[bytes]) -> bytes:
    """Decrypting it in one go would take three times its size."""
    shutil.copyfileobj(rewound(file), whole := io.BytesIO())
    return whole.getvalue()


def digest_of(tx: Tx, content: bytes | IO[bytes]) -> bytes:
    file, digest = io.BytesIO(content) if isinstance(content, bytes) else content, hashlib.sha256()
    while part := file.read(PART_BYTES):
        digest.update(part)
    return tx.digest("upload", digest.digest())
