"""The books as CSV and as Beancount."""

import csv
import io
import re
from datetime import date
from decimal import Decimal

from lifeloom.core.app import Tx
from lifeloom.features.ledger.entries import matching
from lifeloom.features.ledger.figures import Figures
from lifeloom.features.ledger.filters import Filter
from lifeloom.features.ledger.money import exact

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]")
_CREDIT = re.compile(r"信用|贷记|花呗|白条|月付|credit", re.I)


def _rows(tx: Tx, wanted: Filter) -> list[Figures]:
    return [figures for _, figures in matching(tx, wanted)][::-1]


def _inert(text: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def _signed(row: Figures, amount: Decimal) -> Decimal:
    return exact(amount if row.direction == "in" else -amount)


def as_csv(tx: Tx, wanted: Filter) -> str:
    """A line for each part of a split entry. The byte order mark makes Excel read it as UTF-8."""
    file, wanted = io.StringIO(), wanted.resolved(tx)
    rows, writer = _rows(tx, wanted), csv.writer(file, quoting=csv.QUOTE_ALL)
    headings = ["Date", "Time", "Type", "Amount", "Currency", "Merchant", "Category", "Account"]
    headings += ["Note", "Tags"] if any(row.tags for row in rows) else ["Note"]
    writer.writerow(headings)
    for row in rows:
        clock = f"{row.occurred_at:%H:%M:%S}" if row.has_time else ""
        for category, share in row.shares.items():
            if wanted.category in (None, category):
                figures = row.day, clock, row.kind, _signed(row, share), row.currency
                texts = row.merchant, category or "", row.account, row.note, ", ".join(row.tags)
                writer.writerow([*figures, *map(_inert, texts)][: len(headings)])
    return f"\ufeff{file.getvalue()}"


def _quoted(text: str) -> str:
    return '"{}"'.format(" ".join(text.split()).replace("\\", "\\\\").replace('"', '\\"'))


def _account_part(name: str) -> str:
    """Beancount wants each part of a name to start with a capital or a digit."""
    part = "-".join(re.findall(r"[^\W_]+", name)) or "Unknown"
    return part[0].upper() + part[1:] if part[0].isascii() else f"X-{part}"


def _own_account(name: str) -> str:
    return f"{'Liabilities' if _CREDIT.search(name) else 'Assets'}:{_account_part(name)}"


def as_beancount(tx: Tx, wanted: Filter) -> str:
    """Each side of a transfer is its own entry, so both go through Equity:Transfers."""
    opened, transactions = dict[str, date](), []
    for row in _rows(tx, wanted):
        root = "Income" if row.kind == "income" else "Expenses"
        postings = [(_own_account(row.account), _signed(row, row.amount))]
        for category, share in row.shares.items():
            other = f"{root}:{_account_part(category)}" if category else "Equity:Transfers"
            postings.append((other, -_signed(row, share)))
        lines = [f"{row.day} * {_quoted(row.merchant)} {_quoted(row.note)}\n"]
        if row.tags:  # Beancount's own tags can only be ASCII
            lines.append(f"  labels: {_quoted(', '.join(row.tags))}\n")
        for name, change in postings:
            opened.setdefault(name, row.day)
            lines.append(f"  {name}  {change} {row.currency}\n")
        transactions.append("".join(lines))
    openings = "".join(f"{day} open {name}\n" for name, day in sorted(opened.items()))
    return "\n".join([openings, *transactions])
