"""Everything of one user, unencrypted: original files, Markdown, JSON and CSV."""

import shutil
from collections.abc import Generator, Iterator
from datetime import datetime
from itertools import chain
from pathlib import Path

from sqlmodel import col, select

from lifeloom.core.accounts.users import zone_of
from lifeloom.core.app import App, Tx
from lifeloom.core.errors import ConflictError, NotFoundError, SetupError
from lifeloom.core.zip_stream import Entry, zipped
from lifeloom.features.backups.export_names import original_path
from lifeloom.features.backups.export_pages import pages
from lifeloom.features.backups.export_tables import table_files
from lifeloom.services.events.models import Upload
from lifeloom.services.intake.trimming import kept_content
from lifeloom.services.sources.items import RAW
from lifeloom.services.sources.models import UnreadItem

MISSING = "MISSING.txt"


def entries(app: App, user_id: int) -> Generator[Entry]:
    with app.transaction(user_id) as tx:
        yield from table_files(tx)
        for path, paragraphs in pages(tx):
            yield f"markdown/{path}", (f"{each}\n\n".encode() for each in paragraphs)
        yield from _files(tx)


def _files(tx: Tx) -> Iterator[Entry]:
    """One that is lost, or deleted meanwhile, is listed, and does not stop the rest."""
    missing = []

    def original(path: str, upload: Upload) -> Iterator[bytes]:
        try:
            yield from kept_content(tx.app, upload)
        except (NotFoundError, SetupError):
            missing.append(path)

    for upload in tx.exec(select(Upload).order_by(col(Upload.id)).execution_options(yield_per=200)):
        path = original_path(upload, zone_of(tx))
        pieces = original(path, upload)
        first = next(pieces, b"")
        if missing[-1:] != [path]:  # an empty file would pass for the original
            yield path, chain([first], pieces)
    for item_id in tx.exec(select(UnreadItem.id)).all():
        path = f"files/unread/{item_id}"
        try:
            raw = tx.app.files.read(tx.user_id, item_id, RAW)
        except (NotFoundError, SetupError):
            missing.append(path)
        else:
            yield path, [raw]
    if missing:
        yield MISSING, ["\n".join(missing).encode()]


def write_folder(app: App, user_id: int, folder: Path) -> int:
    """Returns the number of files. An export that fails leaves none."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise ConflictError("$folder is not an empty folder. Name a new one.", folder=folder)
    count = 0
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for name, content in entries(app, user_id):
            (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
            with path.open("xb") as file:
                file.writelines(content)
            count += 1
    except BaseException as error:
        for part in ("csv", "files", "json", "markdown"):
            shutil.rmtree(folder / part, ignore_errors=True)
        if isinstance(error, OSError):
            raise SetupError(
                "The export could not be written to $folder ($reason). Choose a folder that can "
                "be written and has room.",
                folder=folder,
                reason=error.strerror,
            ) from None
        raise
    return count


def as_zip(app: App, user_id: int, now: datetime) -> Generator[bytes]:
    return zipped(entries(app, user_id), now, is_packed=lambda path: path.startswith("files/"))
