"""Finds a file's reader, and runs it."""

from typing import IO
from uuid import UUID

from lifeloom.core import admission, child_process, outbox
from lifeloom.core.app import App, Tx
from lifeloom.core.errors import UnsupportedError
from lifeloom.core.jobs import Job
from lifeloom.core.offers import offered
from lifeloom.core.outbox import Task, Urgency
from lifeloom.core.upload_limits import MAX_UPLOAD_BYTES, too_large
from lifeloom.services.events.models import Upload
from lifeloom.services.events.stream import event_ids_of
from lifeloom.services.intake import large_reads
from lifeloom.services.intake.originals import open_original
from lifeloom.services.intake.reader import IMPORT_KIND, READ_KIND, Reader


def reader_for(filename: str, file: IO[bytes], size: int) -> Reader:
    is_small = size <= MAX_UPLOAD_BYTES
    for reader in sorted(offered(Reader), key=lambda each: each.is_last_resort):
        if (is_small or reader.takes_any_size) and reader.accepts(filename, rewound(file)):
            return reader
    if not is_small:
        raise too_large()
    raise UnsupportedError(
        "That kind of file is not supported. Upload an image, a PDF, text or Markdown, mail "
        "(.eml, mbox), a calendar (.ics), a bank or payment statement, or a health export."
    )


def rewound(file: IO[bytes]) -> IO[bytes]:
    file.seek(0)
    return file


def read_some(app: App, due: list[Task]) -> bool:
    """Whether the file is read to its end."""
    [task] = due
    with app.transaction(task.user_id) as tx:
        upload = tx.need(Upload, task.subject)
    with large_reads.turn_for(app.settings.home, upload):
        return _read(app, task, upload)


def _read(app: App, task: Task, upload: Upload) -> bool:
    file = open_original(app, upload)
    with child_process.asking(_rank(task)):
        store = reader_for(upload.filename, file, upload.size).read(app, upload, rewound(file))
    if store is None:
        return False
    with app.transaction(task.user_id) as tx:
        if outbox.finish(tx, [task]):
            store(tx)
            # The small files of an import leave their follow-ups to batches.
            if task.kind == READ_KIND and (task.urgency < Urgency.BULK or upload.is_image):
                keep_following(tx, task)
    return True


def _rank(task: Task) -> int:
    if task.urgency == Urgency.AWAITED:
        return child_process.FIRST
    is_bulk = task.urgency == Urgency.BULK or task.kind == IMPORT_KIND
    return child_process.LAST if is_bulk else child_process.USUAL


def keep_following(tx: Tx, task: Task) -> None:
    """The upload's workflow goes on with it and its event. Many events are left to batches."""
    event_ids = event_ids_of(tx, [task.subject])[task.subject]
    admission.keep(tx, task, [task.subject, *(event_ids if len(event_ids) == 1 else [])])


def _withdraw(tx: Tx, upload_id: UUID, error: dict[str, str]) -> None:
    for reader in offered(Reader):
        if reader.withdraw:
            reader.withdraw(tx, upload_id, error)


READ = Job(READ_KIND, read_some, workflow="upload", at_once=2, on_failure=_withdraw)
IMPORT = Job(IMPORT_KIND, workflow="import", at_once=2, on_failure=_withdraw)
