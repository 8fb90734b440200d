"""What a reader of one kind of file provides. List it in `lifeloom.captures.uploads`."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from lifeloom.core.app import App, Tx
from lifeloom.events.models import Upload
from lifeloom.events.stream import Draft

SOURCE = "upload"


@dataclass(frozen=True)
class FileInfo:
    media_type: str
    created_at: datetime | None = None  # naive means the user's zone


@dataclass(frozen=True)
class Reader:
    accepts: Callable[[str, bytes], bool]  # given the file's name and content
    # Runs before the upload is acknowledged, so it is quick. It raises for a bad file.
    inspect: Callable[[str, bytes], FileInfo]
    # Does the slow part outside any transaction, and returns the step that stores the result.
    read: Callable[[App, Upload, bytes], Callable[[Tx], object]]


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
    )
