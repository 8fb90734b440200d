"""The currency of a table, and of each of its rows."""

import re

from lifeloom.core.errors import InvalidError
from lifeloom.core.language import language_of
from lifeloom.features.ledger.money import currency_in
from lifeloom.features.ledger.statements.columns import Roles
from lifeloom.features.ledger.statements.layout import Table

_STATED_CURRENCY = re.compile(r"(?:币\s*[种别]|currency|w[äa]hrung)\s*[:：]?\s*(\S+)", re.I)
_FIGURES = ("money_out", "money_in", "amount", "balance")
_TRADITIONAL = re.compile("[額餘結詳帳賬時間]")  # such a file is seldom in yuan
# Payment systems of one country give away the currency of a file that names none.
_LOCAL_WORDS = {
    "CAD": r"\bE-TFR\b|\binterac\b",
    "INR": r"\b(?:UPI|NEFT|IMPS)\b",
    "GBP": r"sort code|faster payment|\bpaid out\b",
    "USD": r"\bzelle\b|\bACH[ _]|\bPPD ID",
    "EUR": r"\bSEPA\b|lastschrift",
}


def named_in(table: Table, roles: Roles, home: str, told: str | None) -> str | None:
    stated = found[1] if (found := _STATED_CURRENCY.search(" ".join(table.title))) else ""
    in_rows = [row[c] for row in table.sample[:1] for c in roles.get("currency", ())]
    figures = [roles[role][0] for role in _FIGURES if role in roles and table.headings]
    headings = [table.headings[column] for column in figures]
    for text in (*in_rows, *headings[:1], stated, *headings[1:]):
        if text and (currency := currency_in(text, home)):
            return currency
    words = "".join(table.headings)
    is_chinese = language_of(words) == "zh" and not _TRADITIONAL.search(words)
    return currency_in("元", home) if is_chinese and not told else None


def likely_in(table: Table, home: str) -> str:
    text = " ".join(" ".join(row) for row in (table.headings, *table.sample))
    return next((c for c, words in _LOCAL_WORDS.items() if re.search(words, text, re.I)), home)


def of_cell(cell: str, usual: str) -> str:
    """Some banks give a number of their own for the account's currency."""
    if (found := currency_in(cell, usual)) or not cell or cell.isdigit():
        return found or usual
    raise InvalidError(
        "“$cell” is no known currency. Write its ISO code, such as USD, in the file.",
        cell=cell[:40],
    )
