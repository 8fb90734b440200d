"""From a file's bytes to its statements, with no database."""

from collections import Counter

from lifeloom.core.decoding import NATIONAL, decode
from lifeloom.features.ledger.sighting import Sighting, on_local_clock
from lifeloom.features.ledger.statements import files
from lifeloom.features.ledger.statements.camt import is_camt, read_camt
from lifeloom.features.ledger.statements.layout import find_tables
from lifeloom.features.ledger.statements.ofx import is_ofx, read_ofx
from lifeloom.features.ledger.statements.pdf_tables import table_of
from lifeloom.features.ledger.statements.statement import (
    Knowledge,
    Known,
    Setting,
    Statement,
    check_rows,
)
from lifeloom.features.ledger.statements.table import read_table
from lifeloom.services.intake import pdfs

MAX_PDF_PAGES = 300


def read_file(
    name: str,
    data: bytes,
    setting: Setting,
    known: Knowledge = lambda source: Known(),
    password: str | None = None,
) -> list[Statement]:
    """One for each account, sheet, or file of a zip. Empty if the file is no statement."""
    members = files.unzip(data, password) if files.is_archive(name, data) else [(name, data)]
    statements = [each for member in members for each in _read(*member, setting, known, password)]
    check_rows(sum(len(each.sightings) for each in statements))
    distinct: dict[frozenset[str], Statement] = {}  # two sheets may have the same rows
    for statement in statements:
        _identify(statement.sightings)
        for row in statement.sightings:
            row.occurred_at = on_local_clock(row.occurred_at, setting.zone)
        distinct.setdefault(frozenset(each.identity for each in statement.sightings), statement)
    return list(distinct.values())


def _read(
    name: str, data: bytes, setting: Setting, known: Knowledge, password: str | None
) -> list[Statement]:
    if is_ofx(data[:1000]):
        return read_ofx(decode(data, NATIONAL), setting, known)
    if is_camt(data[:2000]):
        return read_camt(data, setting, known)
    if pdfs.is_pdf(data):
        tables = list(filter(None, [table_of(_pages(data, password))]))
    else:
        tables = [table for grid in files.grids_of(data) for table in find_tables(grid)]
    found = [(table, each) for table in tables if (each := read_table(table, name, setting, known))]
    # Beside a sheet that is plainly a statement, the others are summaries.
    plain = [each for table, each in found if table.is_recognised or each.proofs]
    return plain or [each for _, each in found[:1]]


def _pages(data: bytes, password: str | None) -> list[list[pdfs.Word]]:
    pages = pdfs.words_of(data, password, MAX_PDF_PAGES + 1)
    if len(pages) > MAX_PDF_PAGES:
        return []  # a book, which is kept as a document
    return pages


def _identify(sightings: list[Sighting]) -> None:
    """Rows that are exactly alike are numbered, so two coffees stay two in every export."""
    seen = Counter[str]()
    for each in sightings:
        # To the minute and by the file's own clock: a spreadsheet drops seconds.
        row = f"{each.identity} {each.occurred_at.isoformat()[:16]} {each.flow} {each.currency}"
        seen[row] += 1
        each.identity = f"{row} {seen[row]}"
