"""What a reader of one kind of file provides."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import IO, Literal
from uuid import UUID

from lifeloom.core import outbox
from lifeloom.core.app import App, Tx
from lifeloom.core.outbox import Urgency
from lifeloom.services.events.models import Upload
from lifeloom.services.events.stream import Draft

SOURCE = "upload"
READ_KIND, IMPORT_KIND = READ_KINDS = ("read", "import")

type Store = Callable[[Tx], object]
type Trim = Callable[[App, Upload, IO[bytes]], Iterator[bytes] | None]


@dataclass(frozen=True)
class FileInfo:
    media_type: str
    created_at: datetime | None = None  # naive means the user's zone
    effort: Literal["quick", "usual", "long"] = "usual"  # of reading it, its size aside


@dataclass(frozen=True)
class Reader:
    """Each function gets a seekable file at its start."""

    accepts: Callable[[str, IO[bytes]], bool]  # given the file's name too
    # Runs before the upload is acknowledged, so it is quick. It raises for a bad file.
    inspect: Callable[[str, IO[bytes]], FileInfo]
    # Does the slow part outside any transaction, and returns the step that stores the result. It
    # may commit batches as it goes, provided that running it again repeats nothing. It may also
    # save the upload's `place` and return None, to be called again from there.
    read: Callable[[App, Upload, IO[bytes]], Store | None]
    # The file without the items that the user deleted. With None, the whole file has to go.
    trim: Trim = lambda app, upload, file: None
    takes_any_size: bool = True
    is_last_resort: bool = False  # it gets only what no other reader accepts
    # Takes back the batches of a file whose reading failed for good. Any reader's file may come.
    withdraw: Callable[[Tx, UUID, dict[str, str]], None] | None = None


def in_memory(
    accepts: Callable[[str, bytes], bool],
    inspect: Callable[[str, bytes], FileInfo],
    read: Callable[[App, Upload, bytes], Store],
) -> Reader:
    """For files of ordinary size. Reading all of a `BytesIO` copies nothing."""
    return Reader(
        lambda name, file: accepts(name, file.read()),
        lambda name, file: inspect(name, file.read()),
        lambda app, upload, file: read(app, upload, file.read()),
        takes_any_size=False,
    )


def queue_reading(tx: Tx, upload: Upload, urgency: Urgency = Urgency.USUAL) -> None:
    outbox.enqueue(tx, IMPORT_KIND if upload.is_import else READ_KIND, [upload.id], urgency=urgency)


def draft_for(upload: Upload, kind: str, text: str) -> Draft:
    """The event of a file that yields one."""
    return Draft(
        source=SOURCE,
        external_id=str(upload.id),
        kind=kind,
        title=upload.filename,
        text=text,
        occurred_at=upload.occurred_at,
        upload_id=upload.id,
        quiet=upload.quiet,
    )
