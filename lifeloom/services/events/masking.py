"""Finds what is never stored: card numbers, and codes that call themselves one-time codes.

The rule is narrow, since a mistake loses a message. `withholding` guards the codes that it keeps.
"""

import re
from bisect import bisect
from collections.abc import Iterator
from operator import attrgetter

from lifeloom.services.events.codes import OPENING, Shape, codes_in, shapes_in

MASK = "******"
_NEAR = 200  # characters after a name that can hold its code
_START = attrgetter("start")

_NAME = re.compile(
    r"(?:[验驗][证證]|校[验驗]|[动動][态態]|一次性)密?[码碼]|認証コード|인증 ?번호|einmalkennwort"
    r"|(?<![a-z])(?:otp|one[- ]?time (?:pass(?:word|code)|code|pin)"
    r"|(?:verification|authentication|log-?in|sign-?in|2fa) code)(?![a-z])",
    re.I,
)
_NAME_TO_CODE = re.compile(
    rf"(?:[)）]?\s{{0,9}}(?:is|[为為是]|密[码碼])?"
    rf"| (?:for|to) (?:(?!\.\s)[^\n]){{1,100}}(?: is|:)){OPENING}"
)
_CODE_TO_NAME = re.compile(
    r" (?:is|ist|as) [^.!\n]{0,50}|\n\s{0,9}[Yy]our |[】\]』」 （(]{0,3}[\u4e00-\u9fff]{0,10}"
)
# Before the name, a warning such as a bank adds to a payment: "Never share your OTP".
_WARNING = re.compile(r"(?:\bnever|\bnot|n['’]t|勿|不要)[^.,!;。，！；\n]{0,30}\Z", re.I)
_OPENS_SOMETHING = re.compile(
    r"\b(?:door|gate|lock(?:er|box)?|parcel|package|courier|rider|delivery)\b"
    r"|取件|[提取收]货|门锁|门禁|开[门锁]|快递员|骑手",
    re.I,
)

_LONG_NUMBER = re.compile(
    r"(?=[2-6])(?:\d{15,19}|62\d\d(?:[ \xa0-]\d{4}){3}[ \xa0-]\d{3}|\d{4}(?:[ \xa0-]\d{4}){3}|\d{4}[ \xa0-]\d{6}[ \xa0-]\d{5})(?![\dA-Za-z])",  # noqa: E501
    re.A,
)
_ISSUER = re.compile(r"(?:4\d|5[1-5]|2[2-7]|35|6[0245])\d{14}|3[47]\d{13}|62\d{15,17}")
_REFERENCE = re.compile(
    r"(?:[\dA-Za-z]|(?:[单單]号?|流水号?|编号|交易号|order|tracking|ref\w*|invoice)\W{0,2}(?:no|number|id)?\W{0,3})$",
    re.I | re.A,
)


def has_one_time_code(text: str) -> bool:
    return any(_one_time_codes(text))


def mask_one_time_codes(text: str) -> str:
    """Each is masked wherever it occurs."""
    if not (keys := {code.key for code in _one_time_codes(text)}):
        return text
    pieces, done = [], 0
    for shape in shapes_in(text):
        for each in (shape, *shape.parts):
            if each.key in keys and each.start >= done:
                pieces += [text[done : each.start], MASK]
                done = each.end
    return "".join([*pieces, text[done:]])


def mask_cards(text: str) -> str:
    """Keeps the last four digits, which name the card."""

    def masked(found: re.Match[str]) -> str:
        digits = re.sub(r"\D", "", found[0])
        before = text[max(found.start() - 24, 0) : found.start()]
        is_card = _ISSUER.fullmatch(digits) and _passes_luhn(digits)
        return f"**** {digits[-4:]}" if is_card and not _REFERENCE.search(before) else found[0]

    return _LONG_NUMBER.sub(masked, text)


def _one_time_codes(text: str) -> Iterator[Shape]:
    names = [name.span() for name in _NAME.finditer(text) if _names_a_secret(text, *name.span())]
    codes = sorted(codes_in(text), key=_START) if names else []
    for start, end in names:
        first, last = (bisect(codes, place, key=_START) for place in (start, end + _NEAR))
        before, after = codes[max(first - 3, 0) : first], codes[first:last][:5]
        following = [code for code in after if _NAME_TO_CODE.fullmatch(text, end, code.start)]
        leading = [code for code in before if _CODE_TO_NAME.fullmatch(text, code.end, start)]
        yield from following or leading or [code for code in after if _is_a_line(text, code)][:1]


def _names_a_secret(text: str, start: int, end: int) -> bool:
    near = max(start - 40, 0)
    return not (_WARNING.search(text, near, start) or _OPENS_SOMETHING.search(text, near, end + 40))


def _is_a_line(text: str, code: Shape) -> bool:
    before, after = text[max(code.start - 40, 0) : code.start], text[code.end : code.end + 40]
    return before.rstrip(" \t").endswith("\n") and after.lstrip(" \t\r")[:1] in ("\n", "")


def _passes_luhn(digits: str) -> bool:
    weighted = (int(digit) * (1 + place % 2) for place, digit in enumerate(reversed(digits)))
    return sum(sum(divmod(each, 10)) for each in weighted) % 10 == 0
