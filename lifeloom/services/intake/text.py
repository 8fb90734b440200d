"""Stores a file's text as a document, for any reader that ends with plain text."""

from lifeloom.core.app import App
from lifeloom.core.decoding import decode
from lifeloom.core.errors import TooLargeError
from lifeloom.services.events.masking import mask_cards, mask_one_time_codes
from lifeloom.services.events.models import Upload
from lifeloom.services.events.stream import MAX_TEXT_CHARACTERS
from lifeloom.services.intake.reader import FileInfo, Store, draft_for
from lifeloom.services.search.index import record

TEXT_TYPES = {"txt": "text/plain", "md": "text/markdown", "markdown": "text/markdown"}


def storing(upload: Upload, text: str) -> Store:
    check_length(text)
    text = mask_cards(mask_one_time_codes(text)) if upload.is_attachment else text
    return lambda tx: record(
        tx, [draft_for(upload, "document", "\n".join(text.splitlines()).strip())]
    )


def check_length(text: str) -> None:
    if len(text) > MAX_TEXT_CHARACTERS:
        raise TooLargeError(
            "The text has more than $n characters. Split it.", n=f"{MAX_TEXT_CHARACTERS:,}"
        )


def text_type(filename: str) -> str | None:
    return TEXT_TYPES.get(filename.rpartition(".")[2].lower())


def inspect_text(filename: str, data: bytes) -> FileInfo:
    check_length(decode(data))
    return FileInfo(text_type(filename) or "text/plain", effort="quick")


def read_text(app: App, upload: Upload, data: bytes) -> Store:
    return storing(upload, decode(data))
