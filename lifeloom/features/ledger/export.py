"""The books as CSV and as Beancount."""

import csv
import io
import re
from datetime import date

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


def as_csv(tx: Tx, wanted: Filter) -> str:
    """The byte order mark makes Excel read it as UTF-8."""
    file = io.StringIO()
    writer = csv.writer(file, quoting=csv.QUOTE_ALL)
    writer.writerow(
        ["Date", "Time", "Type", "Amount", "Currency", "Merchant", "Category", "Account", "Note"]
    )
    for row in _rows(tx, wanted):
        amount = exact(row.amount if row.direction == "in" else -row.amount)
        texts = (row.merchant, row.shown_category or "", row.account, row.note)
        clock = f"{row.occurred_at:%H:%M:%S}" if row.has_time else ""
        writer.writerow([row.day, clock, row.kind, amount, row.currency, *map(_inert, texts)])
    return f"\ufeff{file.getvalue()}"


def _quoted(text: str) -> str:
    return '"{}"'.format(" ".join(text.split()).replace("\\", "\\\\").replace('"', '\\"'))


def _own_account(name: str) -> str:
    """Beancount wants each part of a name to start with a capital or a digit."""
    part = "-".join(re.findall(r"[A-Za-z0-9\u4e00-\u9fff]+", name)) or "Unknown"
    part = part[0].upper() + part[1:] if part[0].isascii() else f"X-{part}"
    return f"{'Liabilities' if _CREDIT.search(name) else 'Assets'}:{part}"


def as_beancount(tx: Tx, wanted: Filter) -> str:
    """Each side of a transfer is its own entry, so both go through Equity:Transfers."""
    opened, transactions = dict[str, date](), []
    for row in _rows(tx, wanted):
        day, category = row.day, row.shown_category
        root = "Income" if row.kind == "income" else "Expenses"
        own = _own_account(row.account)
        other = f"{root}:{category.title()}" if category else "Equity:Transfers"
        change = exact(row.amount if row.direction == "in" else -row.amount)
        opened.setdefault(own, day), opened.setdefault(other, day)
        transactions.append(
            f"{day} * {_quoted(row.merchant)} {_quoted(row.note)}\n"
            f"  {own}  {change} {row.currency}\n  {other}  {-change} {row.currency}\n"
        )
    openings = "".join(f"{day} open {name}\n" for name, day in sorted(opened.items()))
    return "\n".join([openings, *transactions])
