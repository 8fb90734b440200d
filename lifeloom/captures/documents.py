"""Reads text, Markdown and PDF files."""

from collections.abc import Callable

from lifeloom.captures.child_process import ChildProcess
from lifeloom.captures.ocr import join_lines
from lifeloom.captures.reader import FileInfo, Reader, draft_for
from lifeloom.captures.screenshots import shared_ocr
from lifeloom.core.app import App, Tx
from lifeloom.core.decoding import decode
from lifeloom.core.errors import TooLargeError
from lifeloom.events.masking import mask_cards, mask_codes
from lifeloom.events.models import Upload
from lifeloom.events.stream import MAX_TEXT_CHARACTERS
from lifeloom.search.index import record

TEXT_TYPES = {"txt": "text/plain", "md": "text/markdown", "markdown": "text/markdown"}
MAX_PAGES = 3000

_pdfs = ChildProcess(
    "lifeloom.captures.pdf_child",
    lambda: TooLargeError(
        "A page of the PDF needs too much memory or time. Print it to a new PDF, then upload that."
    ),
)


def _storing(upload: Upload, text: str) -> Callable[[Tx], object]:
    _check_length(text)
    text = mask_cards(mask_codes(text)) if upload.is_attachment else text
    return lambda tx: record(
        tx, [draft_for(upload, "document", "\n".join(text.splitlines()).strip())]
    )


def _check_length(text: str) -> None:
    if len(text) > MAX_TEXT_CHARACTERS:
        raise TooLargeError(
            "The text has more than $n characters. Split it.", n=f"{MAX_TEXT_CHARACTERS:,}"
        )


def _text_type(filename: str) -> str | None:
    return TEXT_TYPES.get(filename.rpartition(".")[2].lower())


def _inspect_text(filename: str, data: bytes) -> FileInfo:
    _check_length(decode(data))
    return FileInfo(_text_type(filename) or "text/plain")


def _inspect_pdf(filename: str, data: bytes) -> FileInfo:
    count, _ = _pdfs.ask(data, range(0), False)
    if count > MAX_PAGES:
        raise TooLargeError("The PDF has more than $n pages. Split it.", n=MAX_PAGES)
    return FileInfo("application/pdf")


def _read_pdf(app: App, upload: Upload, data: bytes) -> Callable[[Tx], object]:
    texts, count = list[str](), 1
    while len(texts) < count:
        count, pages = _pdfs.ask(data, range(len(texts), MAX_PAGES), app.settings.ocr)
        texts += [p if isinstance(p, str) else join_lines(shared_ocr().read(p)) for p in pages]
        _check_length("".join(texts))
    return _storing(upload, "\n\n".join(texts))


TEXT_READER = Reader(
    lambda filename, data: _text_type(filename) is not None,
    _inspect_text,
    lambda app, upload, data: _storing(upload, decode(data)),
)
PDF_READER = Reader(lambda filename, data: data.startswith(b"%PDF-"), _inspect_pdf, _read_pdf)
