"""A PDF's text, and where its words stand, for any reader."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from lifeloom.core.app import App
from lifeloom.core.child_process import ChildProcess
from lifeloom.core.errors import TooLargeError
from lifeloom.services.intake import large_reads
from lifeloom.services.intake.reader import FileInfo
from lifeloom.services.intake.text import check_length
from lifeloom.services.ocr.process import join_lines, shared_ocr

MAX_PAGES = 3000
SHORT_PAGES = 10  # each may be a scan

_pdfs = ChildProcess(
    "lifeloom.services.intake.pdf_child",
    lambda: TooLargeError(
        "A page of the PDF needs too much memory or time. Print it to a new PDF, then upload that."
    ),
)


class Word(NamedTuple):
    """In points."""

    text: str
    left: float
    right: float
    base: float  # from the foot of the page
    height: float


def is_pdf(data: bytes) -> bool:
    return data.startswith(b"%PDF-")


def inspect_pdf(filename: str, data: bytes) -> FileInfo:
    count, _ = _pdfs.ask(data, range(0), "text", None)
    if count > MAX_PAGES:
        raise TooLargeError("The PDF has more than $n pages. Split it.", n=MAX_PAGES)
    return FileInfo("application/pdf", effort="long" if count > SHORT_PAGES else "usual")


def _pages(data: bytes, form: str, password: str | None, most: int = MAX_PAGES) -> Iterator[Any]:
    done, count = 0, 1
    while done < min(count, most):
        if done:
            large_reads.pause()
        count, pages = _pdfs.ask(data, range(done, most), form, password)
        done += len(pages)
        yield from pages


def text_of(app: App, data: bytes, password: str | None = None) -> str:
    texts = list[str]()
    for page in _pages(data, "scans" if app.settings.ocr else "text", password):
        texts.append(page if isinstance(page, str) else join_lines(shared_ocr().read(page)))
        check_length("".join(texts))
    return "\n\n".join(texts)


def first_text(data: bytes, pages: int) -> str:
    """Quick, as it reads no scans."""
    return "\n".join(_pages(data, "text", None, pages))


def words_of(data: bytes, password: str | None, most_pages: int) -> list[list[Word]]:
    """Page by page."""
    return [list(map(Word._make, page)) for page in _pages(data, "words", password, most_pages)]
