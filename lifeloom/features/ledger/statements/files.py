"""Opens the files that statements come in: text, spreadsheets, and zips of them."""

import csv
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from itertools import islice
from pathlib import PurePosixPath

from lifeloom.core.child_process import ChildProcess
from lifeloom.core.decoding import NATIONAL, decode
from lifeloom.core.errors import PasswordError, TooLargeError
from lifeloom.features.ledger.statements import headings
from lifeloom.features.ledger.statements.layout import is_payment_row
from lifeloom.features.ledger.statements.statement import (
    MAX_ROWS,
    Grid,
    check_rows,
    damaged,
)
from lifeloom.services.intake import zips

HEAD = 32 * 1024
MAX_UNPACKED_BYTES = 200 * 1024 * 1024
MAX_MEMBERS = 200
MAX_CELLS = 20_000_000
TABLES = (".csv", ".tsv", ".xls", ".xlsx", ".ods")
_MEMBERS = (*TABLES, ".ofx", ".qfx", ".xml", ".txt")
_OLE, _ZIP = b"\xd0\xcf\x11\xe0", b"PK\x03\x04"
_PADDING = " \t\r\n\xa0\u3000\ufeff'`"

_workbooks = ChildProcess(
    "lifeloom.features.ledger.statements.sheets_child",
    lambda: TooLargeError(
        "The spreadsheet is damaged or needs too much memory. Save it as CSV, then upload that."
    ),
)


def suffix_of(name: str) -> str:
    return PurePosixPath(name).suffix.lower()


def is_archive(name: str, data: bytes) -> bool:
    return data.startswith(_ZIP) and suffix_of(name) not in TABLES


def members_of(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    return [
        each
        for each in archive.infolist()
        if suffix_of(each.filename) in _MEMBERS
        and not re.search(r"(^|/)(\.|__MACOSX)", each.filename)
    ]


def unzip(data: bytes, password: str | None) -> Iterator[tuple[str, bytes]]:
    import pyzipper

    with zips.opened(io.BytesIO(data)) as checked:  # pyzipper has the faults of zipfile
        _check_size(members_of(checked))
    try:
        with pyzipper.AESZipFile(io.BytesIO(data)) as archive:
            zips.check_members(archive.infolist())  # AES hides the packing from zipfile
            for member in members_of(archive):
                if member.flag_bits & 1 and not password:
                    raise PasswordError(
                        "The zip needs its password. Enter it under Money, Imports, or upload the "
                        "file again with it."
                    )
                try:
                    with archive.open(member, pwd=(password or "").strip().encode()) as file:
                        yield member.filename, file.read(member.file_size + 1)
                except (RuntimeError, pyzipper.BadZipFile, zlib.error):
                    if not member.flag_bits & 1:
                        raise
                    # The old cipher lets one wrong password in 256 through, to fail later.
                    raise PasswordError(
                        "That password does not open the zip. Enter it again under Money, Imports."
                    ) from None
    except (pyzipper.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError):
        raise damaged() from None


def _check_size(members: list[zipfile.ZipInfo], most: int = MAX_MEMBERS) -> None:
    if len(members) > most or sum(each.file_size for each in members) > MAX_UNPACKED_BYTES:
        raise TooLargeError("The file unpacks to more than 200 MB or 200 files. Split it.")


def grids_of(data: bytes) -> list[Grid]:
    """By content: banks give the name .xls to web pages and to plain text too."""
    if is_packed(data):
        return _sheets(data)
    text = decode(data, NATIONAL)
    return [_web_page(text) if is_web_page(text) else delimited(text)]


def is_packed(data: bytes) -> bool:
    return data.startswith((_OLE, _ZIP))


def is_web_page(text: str) -> bool:
    return re.search(r"(?i)<(table|html)\b", text[:HEAD]) is not None


def _check_cells(count: int) -> None:
    if count > MAX_CELLS:
        raise TooLargeError(
            "The table has more than $n cells. Export a shorter period.", n=f"{MAX_CELLS:,}"
        )


def delimited(text: str) -> Grid:
    def rows(source: str, delimiter: str) -> Iterator[list[str]]:
        reader = csv.reader(
            io.StringIO(source, newline=""), delimiter=delimiter, skipinitialspace=True
        )
        return ([cell.strip(_PADDING) for cell in row] for row in reader)

    def fitness(delimiter: str) -> tuple[int, int, bool]:
        top = list(islice(rows(text[:HEAD], delimiter), 100))
        known = next((len(headings.roles_named(row)) for row in top if headings.is_header(row)), 0)
        return known, sum(map(is_payment_row, top)), delimiter in text[:HEAD]

    try:
        if '="' in text:  # how some banks keep a spreadsheet from rounding long numbers
            text = re.sub(r'(?m)(^|[,;\t])="', r'\1"', text)
        delimiter = max(";\t|,", key=fitness)
        _check_cells(text.count(delimiter))  # csv would build the longest row whole
        grid = list(islice(rows(text, delimiter), MAX_ROWS + 1))
    except csv.Error:
        raise damaged() from None
    check_rows(len(grid))
    return grid


def _web_page(text: str) -> Grid:
    from lxml import html

    _check_cells(text.count("<") // 2)
    page = html.fromstring(re.sub(r"^\s*<\?xml[^>]*>", "", text) + "<p>")
    cells = (row.xpath("td|th") for row in page.iter("tr"))
    grid = [[cell.text_content().strip(_PADDING) for cell in row] for row in cells]
    check_rows(len(grid))
    return grid


def _sheets(data: bytes) -> list[Grid]:
    if data.startswith(_ZIP):
        with zips.opened(io.BytesIO(data)) as archive:
            _check_size(archive.infolist(), most=10_000)
    cells, grids = _workbooks.ask(data, MAX_CELLS)
    if grids is None:
        raise damaged()
    _check_cells(cells)
    check_rows(max(map(len, grids), default=0))
    return [[[cell.strip(_PADDING) for cell in row] for row in grid] for grid in grids]
