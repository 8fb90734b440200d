"""Reads text, Markdown and PDF files."""

from collections.abc import Callable
from dataclasses import replace

from lifeloom.core.app import App, Tx
from lifeloom.core.child_process import ChildProcess
from lifeloom.core.errors import TooLargeError
from lifeloom.services.events.models import Upload
from lifeloom.services.intake.reader import FileInfo, in_memory
from lifeloom.services.intake.text import check_length, inspect_text, read_text, storing, text_type
from lifeloom.services.ocr.process import join_lines, shared_ocr

MAX_PAGES = 3000
SHORT_PAGES = 10  # each may be a scan

_pdfs = ChildProcess(
    "lifeloom.features.documents.pdf_child",
    lambda: TooLargeError(
        "A page of the PDF needs too much memory or time. Print it to a new PDF, then upload that."
    ),
)


def _inspect_pdf(filename: str, data: bytes) -> FileInfo:
    count, _ = _pdfs.ask(data, range(0), False)
    if count > MAX_PAGES:
        raise TooLargeError("The PDF has more than $n pages. Split it.", n=MAX_PAGES)
    return FileInfo("application/pdf", effort="long" if count > SHORT_PAGES else "usual")


def _read_pdf(app: App, upload: Upload, data: bytes) -> Callable[[Tx], object]:
    texts, count = list[str](), 1
    while len(texts) < count:
        count, pages = _pdfs.ask(data, range(len(texts), MAX_PAGES), app.settings.ocr)
        texts += [p if isinstance(p, str) else join_lines(shared_ocr().read(p)) for p in pages]
        check_length("".join(texts))
    return storing(upload, "\n\n".join(texts))


_TEXT = in_memory(lambda filename, data: text_type(filename) is not None, inspect_text, read_text)
TEXT_READER = replace(_TEXT, is_last_resort=True)
PDF_READER = in_memory(lambda filename, data: data.startswith(b"%PDF-"), _inspect_pdf, _read_pdf)
