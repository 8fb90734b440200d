"""Takes what the user deleted out of the stored file that it came in, such as a mailbox."""

import io
from collections.abc import Iterator

from sqlmodel import col, select

from lifeloom.core import outbox
from lifeloom.core.app import App, Tx
from lifeloom.core.errors import NotFoundError, PostponedError
from lifeloom.core.file_parts import PART_BYTES, ScratchFile
from lifeloom.core.jobs import Job
from lifeloom.core.outbox import Task
from lifeloom.services.events.models import Upload
from lifeloom.services.events.stream import TRIM_KIND
from lifeloom.services.intake import originals
from lifeloom.services.intake.reader import READ_KINDS
from lifeloom.services.intake.reading import reader_for, rewound


def kept_content(app: App, upload: Upload) -> Iterator[bytes]:
    """The file as it may be handed out. Raises at once if there is none."""
    file = originals.open_original(app, upload)
    if not upload.holds_deleted:
        return iter(lambda: file.read(PART_BYTES), b"")
    reader = reader_for(upload.filename, file, upload.size)
    if (kept := reader.trim(app, upload, rewound(file))) is None:
        raise originals.removed()
    return kept


def queue_owed(tx: Tx) -> None:
    owed = tx.exec(select(Upload.id).where(col(Upload.holds_deleted)))
    outbox.enqueue(tx, TRIM_KIND, set(owed) - outbox.waiting(tx, TRIM_KIND))


def _trim(app: App, due: list[Task]) -> None:
    """Writes the next edition beside the old one, so that a crash leaves one of them whole."""
    [task] = due
    with app.transaction(task.user_id) as tx:
        upload = tx.get(Upload, task.subject)
        if task.subject in outbox.waiting(tx, *READ_KINDS):
            raise PostponedError("Uploads are still being read.")
    if upload and upload.holds_deleted:
        fresh = _write_next_edition(app, upload)
        with app.transaction(task.user_id) as tx:
            if upload := tx.get(Upload, task.subject, with_for_update=True):
                upload.edition, upload.size, upload.place = fresh.edition, fresh.size, None
                upload.holds_deleted = tx.get(Task, task.id) is None  # more went meanwhile
    if upload and not originals.delete_other_editions(app, upload):
        raise PostponedError("A backup is running. The files are deleted when it ends.")
    with app.transaction(task.user_id) as tx:
        outbox.finish(tx, due)


def _write_next_edition(app: App, upload: Upload) -> Upload:
    with ScratchFile(app.settings.home) as scratch:
        try:
            pieces = kept_content(app, upload)
        except NotFoundError:
            pieces = iter(())
        size = sum(map(scratch.write, pieces))
        fresh = Upload.model_validate(upload, update={"edition": upload.edition + 1, "size": size})
        if size:
            originals.write_original(app, fresh, io.BufferedReader(scratch))
    return fresh


TRIM = Job(TRIM_KIND, _trim)
