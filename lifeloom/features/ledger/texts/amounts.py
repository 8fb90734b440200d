"""Finds the amounts in a text, and tells payments from balances, limits and offers."""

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

_NUMBER = r"(?>[0-9]+(?:[,.][0-9]+)*|\.[0-9]+)"
_SPACED = r"[0-9]{1,3}(?: [0-9]{3})+(?:[.,][0-9]{2})?(?![0-9]|[.,][0-9])"
_LETTERS = {"R": "ZAR", "N": "NGN"}  # currencies only right before a figure with cents
_LETTER = r"(?<![\w/*])(?-i:[RN])(?=-?[0-9][0-9, ]{0,14}\.[0-9]{2}\b)"
_AMOUNT = re.compile(
    rf"(?P<before>{CURRENCY}|{_LETTER})(?:活期|现汇|现钞|金额| ?[$¥])?[.:]? ?(?P<sign>[-+]?) ?"
    rf"(?P<led>{_SPACED}|{_NUMBER})(?![年月日时:/][0-9])(?P<many>万|k\b)?(?: ?元)?"
    rf"|(?P<sign2>[-+]?)(?<![0-9A-Za-z.*/])(?P<trailed>(?<![0-9][:-]){_SPACED}|{_NUMBER})"
    r"(?P<many2>万)? "
    rf"?(?:元(?=[人港美日欧]))?(?P<after>{CURRENCY})(?![.:]? ?[-+]?[0-9]+[,.][0-9]|(?<!元)(?:活期"
    rf"|[.:]? ?[-+]?[0-9]))|(?:(?<=金额)|(?<=debited by)|(?<=credited by)|(?<=debited for)"
    rf"|(?<=消费|支出|收入|扣款|支取|存入)(?=[0-9,]+\.[0-9]{{2}}(?![0-9折]))"
    rf"|(?<=amount)|(?<=amt))[为: ]{{0,2}}(?P<sign3>[-+]?)(?P<bare>{_NUMBER})(?! ?(?:{CURRENCY}"
    rf"|万))",
    re.I,
)
_OTHER_BEFORE = re.compile(
    r"(?:余额|餘額|额度|額度|可用|结余|剩余|欠款|优惠|立减|直降|调整[为至]|提升[至到]|抵扣|节省"
    r"|已省|减免|原价|折合|约合|累计|含|满|最高|低至|起|赢|领取?|送|返|[,(]手续费|[,(]服务费|应还"
    r"|最低还款额?|账单金额|限额|共计|合计|剩余本金|結餘|結欠|[,(]手續費"
    r"|累计(?:消费|支出)|待还)(?:金额|总额|人民币|为|是|约|了|共|还有|[: (])*-?$"
    r"|(?:\bbal(?:ance)?|\blimit|\blmt|\bavl|\bavail(?:able)?(?: credit| funds)?|outstanding|\bdue"
    r"|\bsaved?|up ?to|\bover|above|below|under|exceed(?:s|ing|ed)?|(?:more|greater) than"
    r"|approx\w*|\bworth|transaction (?:cost|fee)|(?:[.,(] ?|incl\w* |with (?:a )?)"
    r"(?:fees?(?: charged)?|charges?|vat|tax)|\bfees?(?=:)"
    r"|\bwin|\bearn|equivalent(?: to)?|transact within the day|spent today"
    r"|\bmin(?:imum)?)(?:\W|\b(?:is|of|now|was|amt|amount|your|(?:in|on|for) (?:your )?(?:a/c"
    r"|acct?|account|card)(?: ending)?(?: in)? ?[x*]*\d*)\b)*$"
    r"|\bbal(?:ance)? (?:in|on|for|as)\b(?:(?!debit|credit|spent|paid)[^.;]){0,70}\bis ?$",
    re.I,
)
_MOVED = re.compile(r"(?:转出|转入|支出|收入|存入|支取)(?:人民币)?$")
_DAY_TOTAL = re.compile(r"\bspent \S+(?: [A-Z]{3})? today\b(?! (?:at|on|with|in|using)\b)", re.I)
_THREE_PLACES = re.compile(r"[1-9][0-9]{0,2}\.[0-9]{3}")
_IN_THOUSANDTHS = ("BHD", "JOD", "KWD", "OMR")
_POINT_GROUPS = ("CLP", "COP", "IDR", "VND")
_OTHER_AFTER = re.compile(
    r"\s*(?:的?(?:优惠|红包|券|代金券|立减金|消费券|好礼|礼包|额度|起|以上|话费券|/[月年次])"
    r"|(?:avail\w* )?bal|off\b|limit|or more|and above|voucher|coupon|discount|left\b|remaining"
    r"|threshold|alert limit|(?:of your .{0,20})?(?:arranged )?overdraft(?! fee)"
    r"|/mo|per month|spent today)",
    re.I,
)


@dataclass(frozen=True)
class Mention:
    amount: Decimal
    currency: str | None
    sign: str
    start: int
    end: int
    is_payment: bool  # as far as the words next to it show
    is_clear: bool  # its digits can be read in only one way


def mentions(text: str, home: str) -> list[Mention]:
    found, previous_end = [], 0
    for each in _AMOUNT.finditer(text):
        unit = each["before"] or each["after"] or ""
        currency = _LETTERS.get(unit) or currency_in(unit, home)
        amount, is_clear = _figure(each, currency)
        if amount:
            before = text[max(previous_end, each.start() - 90) : each.start()]
            is_other = bool(_OTHER_BEFORE.search(before) or _OTHER_AFTER.match(text, each.end()))
            is_other |= bool(_DAY_TOTAL.match(text, max(each.start() - len("spent "), 0)))
            if many := each["many"] or each["many2"]:  # "5万" is rounded, and mostly an offer
                amount, is_clear = amount * (10_000 if many == "万" else 1000), False
                is_other = is_other or amount >= MAX_AMOUNT or not _MOVED.search(before)
            sign = each["sign"] or each["sign2"] or each["sign3"] or ""
            sign = sign or ("+" if f" {before}".endswith(" +") else "")
            found.append(Mention(amount, currency, sign, *each.span(), not is_other, is_clear))
        previous_end = each.end()
    return found


def _figure(found: re.Match[str], currency: str | None) -> tuple[Decimal | None, bool]:
    """The number, and whether it is clear. In "card 123 250.00 EUR" and "EUR 1.250" it is not."""
    digits = found["led"] or found["trailed"] or found["bare"]
    if _THREE_PLACES.fullmatch(digits) and currency not in _IN_THOUSANDTHS:
        return parse_amount(digits, decimal_comma=True), currency in _POINT_GROUPS
    is_clear = " " not in digits or bool(found["led"] and digits[-3] in ".,")
    return parse_amount(digits, decimal_comma=has_decimal_comma(digits)), is_clear


def occurs_in(amount: Decimal, text: str) -> bool:
    """Whether the text has this number. A model's amount is booked only if it does."""
    numbers = re.findall(_NUMBER, text)
    return any(parse_amount(n, decimal_comma=has_decimal_comma(n)) == amount for n in numbers)
