"""Tells statements from other files, by their names and first bytes."""

import io
import re
from contextlib import suppress

from lifeloom.core.decoding import NATIONAL, decode
from lifeloom.core.errors import LifeloomError, PasswordError
from lifeloom.features.ledger.statements import candidates, files
from lifeloom.features.ledger.statements.amounts import number_in, unit_in
from lifeloom.features.ledger.statements.camt import is_camt
from lifeloom.features.ledger.statements.dates import is_date
from lifeloom.features.ledger.statements.files import HEAD
from lifeloom.features.ledger.statements.headings import bare, folded, roles_named, suggested, words
from lifeloom.features.ledger.statements.layout import Table, find_tables, is_payment_row
from lifeloom.features.ledger.statements.marks import labels_in
from lifeloom.features.ledger.statements.ofx import is_ofx
from lifeloom.features.ledger.statements.roles import MONEY, Columns, propose
from lifeloom.features.ledger.statements.source import type_named
from lifeloom.services.intake import pdfs, zips

_TEXT_TABLES = (".csv", ".tsv")
_ALWAYS = (".xls", ".xlsx", ".ods", ".ofx", ".qfx")
_OF_ANYTHING = {"value", "net", "sum", "total", "in", "out"}  # steps and hours have these too
_STATEMENT = words("statement|[账帐帳][单單]|流水|明[细細]|auszug|relevé|extra[ct]+o|estratto")
_DATES = {"date", "day", "日期", "时间"}
_CENTS = re.compile(r"\d[.,]\d\d\b")


def is_text_table(name: str, data: bytes) -> bool:
    return files.suffix_of(name) in _TEXT_TABLES


def is_statement(name: str, data: bytes) -> bool:
    suffix, is_table = files.suffix_of(name), is_text_table(name, data)
    if pdfs.is_pdf(data):
        return _may_be_printed(data)
    if files.is_archive(name, data):
        return suffix in (".zip", "") and _holds_statement(data)
    if suffix in _ALWAYS or (is_table and files.is_packed(data)):
        return True
    if not is_table and suffix not in (".xml", ".txt", ".053", ""):
        return False
    head = data[:HEAD]
    if is_ofx(head[:200]) or (head.lstrip(b"\xef\xbb\xbf \r\n")[:1] == b"<" and is_camt(head)):
        return True
    try:
        text = decode(head if len(data) <= HEAD else head.rpartition(b"\n")[0], NATIONAL)
        table = next(find_tables(files.delimited(text)), None)
    except LifeloomError:
        return is_table  # reading it whole will tell, or say what is wrong
    if is_table:
        return files.is_web_page(text) or (table is not None and is_about_money(propose(table)))
    # A note may have a table in it, so more is asked of text.
    if not (table and table.rows):
        return False
    if table.is_recognised and len(roles_named(table.headings)) > 2:
        return is_payment_row(table.sample[0])
    return _is_all_table(table) and is_about_money(propose(table))


def _is_all_table(table: Table) -> bool:
    """As a machine writes it: wide, with a payment in every row and nothing around them."""
    rows = [row for row in table.rows if any(row)]
    is_wide = all(sum(map(bool, row)) > 3 for row in rows)
    return not table.title and len(rows) > 2 and is_wide and all(map(is_payment_row, rows))


def _may_be_printed(data: bytes) -> bool:
    """Banks lock their PDFs, and few others do."""
    try:
        text = folded(pdfs.first_text(data, 3))
    except PasswordError:
        return True
    except LifeloomError:
        return False
    is_named = _STATEMENT.search(text) or any(label != "total" for label, *_ in labels_in(text))
    return bool(is_named) and len(re.findall(r"\d[.,]\d\d", text)) > 2


def is_about_money(columns: Columns) -> bool:
    """Whether it looks like a statement, though it may not be readable as one."""
    table = columns.table
    named = [h for h in table.headings if (suggested(h) or ("",))[0] in (*MONEY, "balance")]
    if columns.of("currency") or set(map(bare, named)) - _OF_ANYTHING:
        return table.is_recognised or bool(columns.of("date", "posted"))
    if table.title and type_named(table, "") and columns.of("date", "posted"):
        return True
    rows = [row[:30] for row in table.sample[:30]]
    amounts = [cell for row in rows for cell in row if not is_date(cell) and number_in(cell)]
    if any(map(unit_in, (*table.headings, *amounts))):
        return True
    with_cents = [cell for cell in amounts if _CENTS.search(cell)]
    has_names = any(c and not is_date(c) and number_in(c) is None for row in rows for c in row)
    is_signed = any((number_in(cell) or 0) < 0 for cell in with_cents)
    if has_names and with_cents and (is_signed or table.is_recognised or not any(table.headings)):
        return True
    # Under headings in an unknown language, sums of all sizes are worth a question.
    sizes = [abs(size) for size in map(number_in, with_cents and amounts) if size]
    is_foreign = _DATES.isdisjoint(map(bare, table.headings))
    if has_names and is_foreign and sizes and max(sizes) > 3 * min(sizes):
        return True
    return has_names and bool(candidates.choose(columns, None)[0].of("balance"))


def _holds_statement(data: bytes) -> bool:
    with suppress(LifeloomError), zips.opened(io.BytesIO(data)) as archive:
        for member in files.members_of(archive)[:20]:
            if member.flag_bits & 1 or files.suffix_of(member.filename) in _ALWAYS:
                return True  # only statements come with a password
            name = member.filename if len(archive.infolist()) == 1 else "member.txt"
            head = archive.open(member).read(HEAD + 1)
            if not files.is_packed(head) and is_statement(name, head):
                return True
    return False
