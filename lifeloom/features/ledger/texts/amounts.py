"""Finds the amounts in a text."""

import re
from dataclasses import dataclass
from decimal import Decimal

from lifeloom.features.ledger.money import (
    CURRENCY,
    MAX_AMOUNT,
    currency_in,
    has_decimal_comma,
    parse_amount,
)

_NUMBER = r"(?>[0-9][0-9,]{0,15}\.[0-9]{2}(?=,[0-9])|[0-9]+(?:[,.'][0-9]+)*|\.[0-9]+)"
_SPACED = r"[0-9]{1,3}(?: [0-9]{3})+(?:[.,][0-9]{2})?(?![0-9]|[.,][0-9])"
# Spellings that are a currency only in this case, and next to a figure.
_LOCAL = {
    "KD": "KWD", "BD": "BHD", "RO": "OMR", "SR": "SAR", "QR": "QAR", "JD": "JOD", "LE": "EGP",
    "GH¢": "GHS", "GH₵": "GHS", "GHC": "GHS", "GHc": "GHS", "USh": "UGX", "Ush": "UGX",
    "zł": "PLN", "Kč": "CZK", "TL": "TRY", "RWF": "RWF", "ZMW": "ZMW", "MWK": "MWK", "BWP": "BWP",
    "MAD": "MAD", "XOF": "XOF", "XAF": "XAF", "MUR": "MUR", "NAD": "NAD", "BGN": "BGN",
}  # fmt: skip
_LETTERS = {"R": "ZAR", "N": "NGN", "P": "PHP"}
_UNIT = rf"{CURRENCY}|(?<![A-Za-z])(?-i:{'|'.join(_LOCAL)})(?![A-Za-z])(?! ?[0-9]{{6}})"
_LETTER = (
    r"(?<![\w/*#])(?<!\w-)(?-i:[RNP])(?= ?-?[0-9][0-9, ]{0,14}\.[0-9]{2}\b"
    r"|[0-9]{1,3}(?:,[0-9]{3})+\b)"
    r"|(?:(?<=of )|(?<=paid )|(?<=sent )|(?<=received ))(?-i:[RN])(?=[0-9]{2,4}\b)"
)
_AMOUNT = re.compile(
    rf"(?P<sign0>(?<!\w)[-+])?(?P<before>{_UNIT}|{_LETTER})(?:活期|现汇|现钞|金[额額]| ?[$¥])?"
    rf"[.:]? ?(?P<sign>[-+]?) ?(?P<led>{_SPACED}|{_NUMBER})(?![年月日时:/][0-9])"
    r"(?P<many>[万萬]|k\b)?(?: ?元| (?P<code>(?-i:USD|CAD|AUD|NZD|SGD|HKD|TWD|MXN|EUR|GBP|JPY))\b"
    r"(?! ?[0-9]| bal))?"
    rf"|(?P<sign2>[-+]?)(?<![0-9A-Za-z.*/])(?P<trailed>(?<![0-9][:-]){_SPACED}|{_NUMBER})"
    rf"(?P<many2>[万萬])? ?(?:元(?=[人港美日欧]))?(?P<after>{_UNIT})"
    r"(?![.:]? ?[-+]?[0-9]+[,.][0-9]|(?<!元)(?:活期|[.:]? ?[-+]?[0-9]++(?![-/:][0-9])))"
    r"|(?:(?<=金[额額])|(?<=debited by)|(?<=credited by)|(?<=debited for)|(?<=debited with)"
    r"|(?<=credited with)|(?<=消费|支出|收入|扣款|支取|存入|转入|转出)"
    r"(?=[-+]?[0-9,]+\.[0-9]{2}(?![0-9折]))"
    rf"|(?<=amount)|(?<=amt))[为為: ]{{0,2}}(?P<sign3>[-+]?)(?P<bare>{_NUMBER})"
    rf"(?! ?(?:{_UNIT}|万))",
    re.I,
)
_THREE_PLACES = re.compile(r"[1-9][0-9]{0,2}\.[0-9]{3}")
_IN_THOUSANDTHS = ("BHD", "JOD", "KWD", "OMR")
_POINT_GROUPS = ("CLP", "COP", "IDR", "VND")


@dataclass(frozen=True)
class Mention:
    amount: Decimal
    currency: str | None
    sign: str
    start: int
    end: int
    is_clear: bool  # its digits can be read in only one way


def mentions(text: str, home: str) -> list[Mention]:
    found = []
    for each in _AMOUNT.finditer(text):
        unit = each["code"] or each["before"] or each["after"] or ""
        currency = _LETTERS.get(unit) or _LOCAL.get(unit) or currency_in(unit, home)
        amount, is_clear = _figure(each, currency)
        if amount and (many := each["many"] or each["many2"]):  # "5万" is rounded
            amount, is_clear = amount * (1000 if many in "kK" else 10_000), False
        if amount and amount < MAX_AMOUNT:
            sign = each["sign0"] or each["sign"] or each["sign2"] or each["sign3"] or ""
            found.append(Mention(amount, currency, sign, *each.span(), is_clear))
    return found


def _figure(found: re.Match[str], currency: str | None) -> tuple[Decimal | None, bool]:
    """The number, and whether it is clear. In "card 123 250.00 EUR" and "EUR 1.250" it is not."""
    digits = found["led"] or found["trailed"] or found["bare"]
    if _THREE_PLACES.fullmatch(digits) and currency not in _IN_THOUSANDTHS:
        return parse_amount(digits, decimal_comma=True), currency in _POINT_GROUPS
    is_clear = " " not in digits or bool(
        found["led"] and (digits[-3] in ".," or digits[-3:] == "000")
    )
    return parse_amount(digits, decimal_comma=has_decimal_comma(digits)), is_clear


def occurs_in(amount: Decimal, text: str) -> bool:
    """Whether the text has this number. A model's amount is booked only if it does."""
    numbers = re.findall(_NUMBER, text)
    return any(parse_amount(n, decimal_comma=has_decimal_comma(n)) == amount for n in numbers)
