"""Reads PDFs, apart and under limits: a page of a few kilobytes can inflate to gigabytes."""

import io
import signal
import time
from contextlib import closing

import pypdfium2

from lifeloom.core.child_process import serve
from lifeloom.core.errors import InvalidError

MAX_BYTES = 768 * 1024 * 1024
MAX_PAGE_SECONDS = 20  # of processor time
TURN_SECONDS = 1  # then another file may go first
SCAN_PIXELS = 2200  # the longer side of a scanned page, for OCR
MIN_PAGE_CHARACTERS = 20  # a page with fewer, and a picture, is a scan


def _content(page: pypdfium2.PdfPage, with_scans: bool) -> str | bytes:
    text: str = page.get_textpage().get_text_bounded()
    pictures = page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE])
    if not with_scans or len(text.strip()) >= MIN_PAGE_CHARACTERS or not any(pictures):
        return text
    scan = io.BytesIO()
    page.render(scale=SCAN_PIXELS / max(page.get_size())).to_pil().save(scan, "JPEG", quality=92)
    return scan.getvalue()


def _read(data: bytes, numbers: range, with_scans: bool) -> tuple[int, list[str | bytes]]:
    """The count of pages, and the first of those asked for: each its text, or a JPEG."""
    pages, deadline = list[str | bytes](), time.monotonic() + TURN_SECONDS
    signal.setitimer(signal.ITIMER_PROF, MAX_PAGE_SECONDS)  # which ends the process
    try:
        with closing(pypdfium2.PdfDocument(data)) as document:
            for number in range(len(document))[numbers.start : numbers.stop]:
                with closing(document[number]) as page:
                    pages.append(_content(page, with_scans))
                if time.monotonic() > deadline:
                    break
            return len(document), pages
    except pypdfium2.PdfiumError:
        raise InvalidError(
            "The PDF is damaged or needs a password. Save a copy without one, then upload that."
        ) from None


if __name__ == "__main__":
    serve(_read, MAX_BYTES)
