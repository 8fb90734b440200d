"""What a table says of its account, and whether it is an account's at all."""

import re

from babel.numbers import get_territory_currencies

from lifeloom.core.language import language_of
from lifeloom.features.ledger.money import currency_in
from lifeloom.features.ledger.statements.amounts import unit_in
from lifeloom.features.ledger.statements.formats import Format
from lifeloom.features.ledger.statements.headings import folded, suggested, words
from lifeloom.features.ledger.statements.layout import Table
from lifeloom.features.ledger.statements.roles import MONEY, Columns, content_of
from lifeloom.features.ledger.statements.statement import AccountType, Source

_CARD = words(
    r"信用卡|贷记卡|credit.?card|card ?member|card ?holder|minimum (payment|due)|credit limit"
    r"|kreditkarte|carte de credit|tarjeta de credito|cartao de credito|carta di credito|\bamex\b"
    r"|消費日|クレジット|ご?利用(日|店名|金額)|가맹점"
)
_CURRENT = words(
    r"checking|chequing|savings|current account|girokonto|compte courant|conta corrente|借记卡"
    r"|储蓄|活期|sort code|\biban\b|overdraft"
)
_NO_ACCOUNT = words(
    r"budget|forecast|estimate|planned|\bquot(e|ation)\b|packing|wish.?list|price.?list|\bqty\b"
    r"|quantity|unit price|payslip|timesheet|\bkwh\b|\bfolio\b|^(tax )?invoice\b|预算|预估|报价"
    r"|数量|单价|行程"
)
_OWN_NUMBER = re.compile(
    r"(?:卡\s*号|[账帐]\s*[号户]|account(?: number| no\.?| #)?|card(?: number)?|iban|konto\w*"
    r"|karte|ending(?: in)?)\s*[:：]?\s*\[?\s*(?:\w{2,4}[:：])?"
    r"([A-Z-]{0,8}[\d*xX•][\d*xX• -]{2,32}\d)",
    re.I,
)
_IBAN = re.compile(r"\b([A-Z]{2})\d\d ?[A-Z\d]{4}[A-Z\d ]{7,30}\d")
_BANK = re.compile(r"[\u4e00-\u9fff]{2,6}?银行|(?:\b[A-Z][\w&]+ ){1,3}(?:Bank|BANK)\b")
_STATED_CURRENCY = re.compile(
    r"(?:币\s*[种别]|currency|w[äa]hrung|devise|moneda|amounts in)\s*[:：]?\s*(\S+)", re.I
)
_BESIDE_A_FIGURE = re.compile(r"(\S{1,3}) ?-?\d[\d,.]*[.,]\d\d\b ?(\S{0,3})")
_TRADITIONAL = re.compile("[額餘結詳帳賬時間]")  # such a file is seldom in yuan
# A script or a payment system of one country gives away the currency of a file that names none.
_LOCAL_WORDS = {
    "JPY": r"[\u3040-\u30ff]|残高",
    "KRW": r"[\uac00-\ud7af]",
    "CAD": r"\bE-TFR\b|\binterac\b",
    "INR": r"\b(?:UPI|NEFT|IMPS)\b",
    "GBP": r"sort code|faster payment|\bpaid out\b",
    "USD": r"\bzelle\b|\bACH[ _]|\bPPD ID",
    "EUR": r"\bSEPA\b|lastschrift",
    "PLN": r"\bkwota\b",
}


def source_of(columns: Columns, known: Format | None, name: str, home: str) -> Source:
    table = columns.table
    numbers = {
        last_digits(cell) for column in columns.of("card")[:1] for cell in table.cells(column)
    }
    bank = found[0] if (found := _BANK.search(table.title_text)) else ""
    return Source(
        table.signature,
        known.bank if known else bank,
        (numbers.pop() if len(numbers) == 1 else "") or number_in_title(table),
        known.type if known else type_named(table, name),
        named_currency(columns, home) or (known.currency if known else None),
    )


def last_digits(number: str) -> str:
    found = re.search(r"\d{4}$", re.sub(r"[\s'\"-]", "", number))
    return found[0] if found else ""


def number_in_title(table: Table) -> str:
    return last_digits(found[1]) if (found := _OWN_NUMBER.search(table.title_text)) else ""


def type_named(table: Table, name: str) -> AccountType | None:
    """A title may advertise another kind of account, so the first that it names counts."""
    text = folded(" ".join([table.title_text, *table.headings, name.replace("_", " ")]))
    card, current = _CARD.search(text), _CURRENT.search(text)
    if card and not (current and current.start() < card.start()):
        return "card"
    return "current" if current else None


def lists_cards(table: Table) -> bool:
    return any(re.match(r"(?i)card ?(no|#|number)|卡号", heading) for heading in table.headings)


def seems_no_account(table: Table, name: str) -> bool:
    """A budget or a bill has dates and amounts too."""
    texts = [name.replace("_", " "), *table.title_text.splitlines()[:8], *table.headings]
    return any(_NO_ACCOUNT.search(folded(text)) for text in texts if len(text) < 80)


def named_currency(columns: Columns, home: str) -> str | None:
    """The table's usual one."""
    table, figures = columns.table, columns.of(*MONEY, "balance")
    codes = [cell for column in columns.of("currency") for cell in table.cells(column)]
    headings = [table.headings[column] for column in figures]
    texts = [max(codes, key=codes.count, default=""), *headings[:1]]
    texts += _STATED_CURRENCY.findall(table.title_text)[:1] + headings[1:]
    units = [unit for pair in _BESIDE_A_FIGURE.findall(table.title_text) for unit in pair]
    cells = [cell for column in figures for cell in table.cells(column)[:1]]
    # A dollar sign names less than a code does.
    for text in sorted(filter(None, texts + cells + units), key=lambda text: "$" in text):
        if currency := unit_in(text, home):
            return currency
    return None


def _unconverted_currency(columns: Columns, home: str) -> str | None:
    """The price's, in a row where the price is also what was billed."""
    table, billed, unused = columns.table, columns.first(*MONEY), columns.of("ignored")
    codes = [n for n in unused if content_of(table, n) == "currency"]
    prices = [n for n in unused if (suggested(table.headings[n]) or ("",))[0] in MONEY]
    same = (row for row in table.sample for n in prices if row[n] and row[n] == billed(row))
    return next((unit_in(row[n], home) for row in same for n in codes if row[n]), None)


def likely_currency(columns: Columns, home: str) -> tuple[str, bool]:
    """And whether it goes without saying."""
    table = columns.table
    own = " ".join([table.title_text, columns.first("card")(table.sample[0])])
    if (iban := _IBAN.search(own)) and (codes := get_territory_currencies(iban[1])):
        return codes[0], False
    if code := _unconverted_currency(columns, home):
        return code, False
    headings = "".join(table.headings)
    text = " ".join(" ".join(row) for row in (table.headings, *table.sample))
    is_other = re.search(_LOCAL_WORDS["JPY"], headings) or _TRADITIONAL.search(headings)
    if language_of(headings) == "zh" and not is_other:
        return currency_in("元", home) or home, True
    local = (
        code
        for code, pattern in _LOCAL_WORDS.items()
        if re.search(pattern, headings if code in ("JPY", "KRW") else text, re.I)
    )
    return next(local, home), False
