"""An upload's own bytes. One above `MAX_UPLOAD_BYTES` is stored in parts."""

import io
from typing import IO

from lifeloom.core.app import App
from lifeloom.core.errors import NotFoundError
from lifeloom.core.file_parts import PART_BYTES, PartReader
from lifeloom.core.upload_limits import MAX_UPLOAD_BYTES
from lifeloom.services.events.models import Upload

ORIGINAL = "original"


def write_original(app: App, upload: Upload, file: IO[bytes]) -> None:
    file.seek(0)
    if upload.size <= MAX_UPLOAD_BYTES:
        app.files.write(upload.user_id, upload.id, _name(upload), file.read())
        return
    for number, part in enumerate(iter(lambda: file.read(PART_BYTES), b"")):
        app.files.write(upload.user_id, upload.id, f"{_name(upload)}{number}", part)


def open_original(app: App, upload: Upload) -> IO[bytes]:
    def read(suffix: object = "") -> bytes:
        return app.files.read(upload.user_id, upload.id, f"{_name(upload)}{suffix}")

    if not upload.size:
        raise removed()
    if upload.size <= MAX_UPLOAD_BYTES:
        return io.BytesIO(read())
    return io.BufferedReader(PartReader(read, upload.size), 256 * 1024)


def delete_other_editions(app: App, upload: Upload) -> bool:
    """False while a backup keeps them."""
    return app.files.delete(upload.user_id, upload.id, rf"(?!{_name(upload)}\d*$){ORIGINAL}.*")


def removed() -> NotFoundError:
    return NotFoundError(
        "The file was removed, since it held an item that you deleted. Its other items are kept."
    )


def _name(upload: Upload) -> str:
    return f"{ORIGINAL}-{upload.edition}-" if upload.edition else ORIGINAL
