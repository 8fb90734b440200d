"""Amounts and currencies as people write them."""

import re
import unicodedata
from decimal import Decimal
from functools import cache, lru_cache
from typing import Annotated

from babel.core import get_global
from babel.numbers import format_currency, get_territory_currencies, is_currency
from pydantic import AfterValidator, BeforeValidator, Field

from lifeloom.core.accounts.users import zone_of
from lifeloom.core.app import Tx
from lifeloom.core.language import Language

MAX_AMOUNT = Decimal(10**12)
# Codes that are also words, such as ALL and TOP, are left out.
_CODES = (
    "AED ARS AUD BDT BHD BRL CAD CHF CLP CNY COP CZK DKK EGP ETB EUR GBP GHS HKD HUF IDR ILS INR "
    "JOD JPY KES KRW KWD KZT LKR MOP MXN MYR NGN NOK NPR NZD OMR PHP PKR PLN QAR RON RUB SAR SEK "
    "SGD THB TRY TWD TZS UAH UGX USD VND ZAR"
)
_SPELLINGS = {
    "CNY": "人民币 人民幣 RMB CNH yuan",
    "USD": "美元 美金 US$",
    "HKD": "港币 港幣 港元 HK$",
    "TWD": "新台币 新台幣 新臺幣 台币 台幣 NT$ NTD",
    "MOP": "澳门元 澳門元 澳门币",
    "JPY": "日元 日圆 日圓 円 JP¥",
    "EUR": "欧元 歐元 € euros euro",
    "GBP": "英镑 英鎊 £",
    "KRW": "韩元 韩币 ₩",
    "AUD": "澳大利亚元 澳元 澳币 A$ AU$",
    "CAD": "加拿大元 加元 加币 C$ CA$",
    "SGD": "新加坡元 新加坡币 新币 S$",
    "NZD": "新西兰元 NZ$",
    "CHF": "瑞士法郎",
    "THB": "泰铢 ฿",
    "MYR": "林吉特 马币 RM",
    "RUB": "卢布 ₽",
    "VND": "越南盾 ₫",
    "INR": "₹",
    "BRL": "R$",
    "KES": "Ksh",
    "TZS": "Tsh",
    "BDT": "Tk",
    "ETB": "Birr",
    "NGN": "₦",
    "PHP": "₱",
    "IDR": "Rp",
    "AED": "Dhs",
}
# Signs that several currencies share: the user's own if it is among them, or else the first.
_SHARED = {
    "$": ("USD", "CAD", "AUD", "NZD", "SGD", "HKD", "TWD", "MXN"),
    "¥": ("CNY", "JPY"),
    "￥": ("CNY", "JPY"),
    "元": ("CNY", "TWD"),
    "RS": ("INR", "PKR", "NPR", "LKR"),
}
_NAMES = {code: code for code in _CODES.split()} | {
    name.upper(): code for code, names in _SPELLINGS.items() for name in names.split()
}
CURRENCY = "|".join(
    ("(?<![A-Za-z])" if name[0].isascii() and name[0].isalpha() else "")
    + re.escape(name)
    + ("(?![A-Za-z])" if name[-1].isascii() and name[-1].isalpha() else "")
    for name in sorted([*_NAMES, *_SHARED], key=len, reverse=True)
)
_CURRENCY = re.compile(CURRENCY, re.I)
_PLAIN = re.compile(r"-?[0-9]{1,12}(\.[0-9]{1,2})?")
_WRITTEN = re.compile(
    r"(?P<before>[-+(]*)(?P<digits>[0-9.,]*[0-9])\.?(?P<after>[-+)]?|\(?[CD]R\)?)\.?", re.I
)
_WITH_POINT = re.compile(r"([0-9]*|[0-9]{1,3}(,[0-9]{2,3})*,[0-9]{3})(\.[0-9]+)?")
_PADDING = str.maketrans("−–", "--", " \t\xa0\u202f'’=\"")
_SWAPPED = str.maketrans(",.", ".,")


def _known(code: str) -> str:
    if not is_currency(code):
        raise ValueError("give an ISO 4217 code, such as USD or CNY")
    return code


Currency = Annotated[
    str,
    Field(pattern="^[A-Za-z]{3}$"),
    BeforeValidator(lambda code: code.strip().upper() if isinstance(code, str) else code),
    AfterValidator(_known),
]
Amount = Annotated[Decimal, Field(gt=0, lt=MAX_AMOUNT, decimal_places=3)]


@lru_cache(1024)
def currency_in(text: str, home: str = "") -> str | None:
    text = unicodedata.normalize("NFKC", text)
    if not (found := _CURRENCY.search(text)):
        code = text.strip().upper()
        return code if len(code) == 3 and is_currency(code) else None
    name = found[0].upper()
    return _NAMES.get(name) or (home if home in _SHARED[name] else _SHARED[name][0])


def parse_amount(text: str, *, decimal_comma: bool = False) -> Decimal | None:
    """Signed: brackets, a trailing minus and DR make it negative. None if it is no amount."""
    if not decimal_comma and _PLAIN.fullmatch(text):
        return Decimal(text)
    bare = text.lstrip("¥￥$£€")
    if not decimal_comma and _PLAIN.fullmatch(bare):
        return Decimal(bare)
    if len(text) > 60:
        return None
    bare = re.sub(r"(?i)\b(rs|ksh)\.", "", unicodedata.normalize("NFKC", text))
    if re.fullmatch(r"-?[0-9](\.[0-9]+)?[eE][-+]0?[0-9]", bare):  # as a spreadsheet may save it
        bare = f"{Decimal(bare):f}"
    if not (parts := _WRITTEN.fullmatch(_CURRENCY.sub("", bare).translate(_PADDING))):
        return None
    digits = parts["digits"].translate(_SWAPPED) if decimal_comma else parts["digits"]
    if not _WITH_POINT.fullmatch(digits):
        return None
    if (amount := Decimal(digits.replace(",", ""))) >= MAX_AMOUNT:
        return None
    is_negative = parts["before"].strip("+") or parts["after"].upper() in ("-", "DR", "(DR)")
    amount = round(amount, 3) if len(digits.partition(".")[2]) > 3 else amount
    return -amount if is_negative else amount


def has_decimal_comma(text: str) -> bool:
    return re.search(r"\d,\d\d?(?![\d,.])|\d\.\d{3}\.\d{3}", text) is not None


def exact(amount: Decimal) -> Decimal:
    """With two decimals, or three where it has them."""
    cents = amount.quantize(Decimal("0.01"))
    return cents if cents == amount else amount.normalize()


def written(amount: Decimal, currency: str, language: Language) -> str:
    return format_currency(
        amount.normalize(), currency, locale=language, decimal_quantization=False
    )


def home_currency(tx: Tx) -> str:
    """For a source that names none: that of the country of the user's zone."""
    return _currency_of_zone(zone_of(tx).key)


@cache
def _currency_of_zone(zone: str) -> str:
    territories, aliases = get_global("zone_territories"), get_global("zone_aliases")
    territory = territories.get(zone) or territories.get(aliases.get(zone, ""), "")
    return next(iter(get_territory_currencies(territory)), "USD")
