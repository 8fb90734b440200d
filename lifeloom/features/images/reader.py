"""Reads an uploaded image: renditions, OCR, and its event."""

from collections.abc import Callable
from dataclasses import asdict

from lifeloom.core import heap, outbox
from lifeloom.core.app import App, Tx
from lifeloom.features.images.analysis import ANALYSE
from lifeloom.services.events.models import Upload
from lifeloom.services.intake.large_reads import LARGE_BYTES
from lifeloom.services.intake.reader import FileInfo, draft_for, in_memory
from lifeloom.services.ocr.process import join_lines, shared_ocr
from lifeloom.services.pictures import images
from lifeloom.services.pictures.models import THUMBNAIL, Screenshot, page_name
from lifeloom.services.search.index import record


def _inspect(filename: str, data: bytes) -> FileInfo:
    info = images.inspect(data)
    return FileInfo(info.media_type, info.taken_at)


def _read(app: App, upload: Upload, data: bytes) -> Callable[[Tx], None]:
    image = images.decode(data)
    renditions, (width, height) = images.render(image), image.size
    del image  # not held while waiting for OCR
    if len(data) > LARGE_BYTES:
        heap.trim()
    lines = shared_ocr().read(data) if app.settings.ocr else []

    def store(tx: Tx) -> None:
        app.files.write(tx.user_id, upload.id, THUMBNAIL, renditions.thumbnail)
        for number, page in enumerate(renditions.pages):
            app.files.write(tx.user_id, upload.id, page_name(number), page)
        tx.add(
            Screenshot(
                id=upload.id,
                user_id=tx.user_id,
                width=width,
                height=height,
                pages=len(renditions.pages),
                lines=[asdict(line) for line in lines],
            )
        )
        record(tx, [draft_for(upload, "screenshot", join_lines(lines))])
        if not upload.quiet:
            outbox.enqueue(tx, ANALYSE.kind, [upload.id])

    return store


READER = in_memory(lambda filename, data: images.is_image(data), _inspect, _read)
