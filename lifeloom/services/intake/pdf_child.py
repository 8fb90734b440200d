"""Reads PDFs, apart and under limits: a page of a few kilobytes can inflate to gigabytes."""

import ctypes
import io
import math
import signal
import time
from contextlib import closing

import pypdfium2

from lifeloom.core.child_process import serve
from lifeloom.core.errors import InvalidError, PasswordError

MAX_BYTES = 768 * 1024 * 1024
MAX_PAGE_SECONDS = 20  # of processor time
TURN_SECONDS = 1  # then another file may go first
SCAN_PIXELS = 2200  # the longer side of a scanned page, for OCR
MIN_PAGE_CHARACTERS = 20  # a page with fewer, and a picture, is a scan


type Word = tuple[str, float, float, float, float]  # as `pdfs.Word`


def _words(page: pypdfium2.PdfPage) -> list[Word]:
    """Upright as the page is shown. Text that runs up a margin is left out."""
    text, words, is_open = page.get_textpage(), list[Word](), False
    turn, x, y = page.get_rotation(), ctypes.c_double(), ctypes.c_double()
    for index in range(text.count_chars()):
        letter = chr(min(pypdfium2.raw.FPDFText_GetUnicode(text, index), 0x10FFFF))
        angle = math.degrees(pypdfium2.raw.FPDFText_GetCharAngle(text, index))
        if letter.isspace() or 10 < (angle + turn) % 360 < 350:
            is_open = False
            continue
        letter = "-" if letter in "\x02\ufffe" else letter  # PDFium's hyphen at a line's end
        pypdfium2.raw.FPDFText_GetCharOrigin(text, index, x, y)
        left, bottom, right, top = text.get_charbox(index, loose=True)
        base = y.value
        if turn in (90, 270):
            left, right, bottom, top, base = bottom, top, -right, -left, -x.value
        if turn in (180, 270):
            left, right, base = -right, -left, -base
        height = max(top - bottom, 1)
        if is_open and abs(base - words[-1][3]) < height / 3 and left - words[-1][2] < height / 2:
            is_open = left >= words[-1][1]
        else:
            is_open = False
        if is_open:
            start = words[-1]
            words[-1] = start[0] + letter, start[1], right, start[3], max(start[4], height)
        else:
            words.append((letter, left, right, base, height))
        is_open = True
    return words


def _content(page: pypdfium2.PdfPage, form: str) -> str | bytes | list[Word]:
    if form == "words":
        return _words(page)
    text: str = page.get_textpage().get_text_bounded()
    pictures = page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE])
    if form != "scans" or len(text.strip()) >= MIN_PAGE_CHARACTERS or not any(pictures):
        return text
    scan = io.BytesIO()
    page.render(scale=SCAN_PIXELS / max(page.get_size())).to_pil().save(scan, "JPEG", quality=92)
    return scan.getvalue()


def _read(data: bytes, numbers: range, form: str, password: str | None) -> tuple[int, list[object]]:
    """The count of pages, and the first of those asked for: each its text, words or JPEG."""
    pages, deadline = list[object](), time.monotonic() + TURN_SECONDS
    signal.setitimer(signal.ITIMER_PROF, MAX_PAGE_SECONDS)  # which ends the process
    try:
        with closing(pypdfium2.PdfDocument(data, password)) as document:
            for number in range(len(document))[numbers.start : numbers.stop]:
                with closing(document[number]) as page:
                    pages.append(_content(page, form))
                if time.monotonic() > deadline:
                    break
            return len(document), pages
    except pypdfium2.PdfiumError as error:
        if error.err_code != pypdfium2.raw.FPDF_ERR_PASSWORD:
            raise InvalidError("The PDF is damaged. Save it again, then upload that.") from None
        if password:
            raise PasswordError(
                "That password does not open the PDF. Enter it again under Money, Imports."
            ) from None
        raise PasswordError(
            "The PDF needs its password. Enter it under Money, Imports, or upload the file again "
            "with it."
        ) from None


if __name__ == "__main__":
    serve(_read, MAX_BYTES)
