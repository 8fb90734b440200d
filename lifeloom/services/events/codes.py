"""Finds what is shaped like a code: 4821, 123 456, G-123456, 8-3-2041, a7K2p9, QGFDAE.

The secret of a link that signs someone in is a code too.

A word nearby never rules a code out. It only decides for shapes that are mostly something else,
such as a year, a card's ending or a word in capitals.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

_REACH = 100  # characters on each side of a shape that can say what it is

# One character for one, so that places in the text stay the same.
_NARROW = {ord(each) + 0xFEE0: each for each in map(chr, range(128)) if each.isalnum()}
_NARROW |= {ord(zero) + n: str(n) for zero in "\u0660\u06f0\u0966" for n in range(10)}
_NARROW |= dict.fromkeys(map(ord, "\xa0\u2009\u200b\u202f\u3000"), " ")
_NARROW |= dict.fromkeys(map(ord, "\u2010\u2011\u2013－"), "-")

_CURRENCY = r"""(?: [$¥￥€£₹₩₽₱฿] | 人民[币幣] | (?<![a-z])(?: rs\.? | (?-i:
    RM | RMB | AED | AUD | BRL | CAD | CHF | CNY | CZK | DKK | EUR | GBP | HKD | HUF | IDR | INR
    | JPY | KES | KRW | MXN | MYR | NGN | NOK | NZD | PHP | PLN | RUB | SAR | SEK | SGD | THB | TWD
    | USD | VND | ZAR
))(?![a-z]))"""
_UNIT = r"(?:[ap]m|st|nd|rd|th|mins?|hrs?|days?|k[gm]|[cm]m|m[gl]|[gm]b)"
_MONEY_WORD = (
    r"(?:[美港日欧歐]?[元圆円](?!旦)|[块塊원]|(?:dollar|euro|pound|rupee)s?\b|y(?:ua|e)n\b|kr\b)"
)
_NUMBER = r"(?:\d{1,3}(?:\ \d{3}){1,4}(?!\d)|\d+)(?:[.,]\d+){0,5}"
_MONTH = r"""(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?
    |sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"""
_YEAR = r"(?:19|20)\d\d"
_FLIGHT = r"(?-i:[A-Z][A-Z\d]|\d[A-Z])\ ?\d{1,4}"
# Never a code, even if one has the same digits.
_FIGURE = rf"""
    {_CURRENCY}\ ?[-+]?{_NUMBER}
    | (?<![a-z0-9])(?:
        (?>{_NUMBER})\ ?(?:{_MONEY_WORD}|{_CURRENCY}(?!\ ?\d))
        | {_YEAR}(?:[-/.]\d\d?){{2}}(?:T\d\d|(?!\d)) | {_YEAR}-[01]\d(?!\d) | {_YEAR}\ ?年
        | \d\d?[/.]\d\d?[/.]{_YEAR}(?!\d) | \d\d?-{_MONTH}(?:-(?:{_YEAR}|\d\d))?(?![a-z0-9])
        | {_MONTH}\.?\ (?:\d\d?(?:st|nd|rd|th)?,?\ )?{_YEAR}(?!\d)
        | \d+\.\d\d?(?!\d|\ ?(?:分|min)) | \d{{1,3}}(?:,\d{{3}}){{1,5}}(?!\d)
        | (?:\d\d?-)?\d{{1,3}}{_UNIT}(?![a-z0-9])
        | (?:\+\d{{1,3}}[\ -]?)?\(?\d{{3}}\)?[\ -]\d{{3,4}}[\ -]\d{{4}}(?!\d)  # a phone number
        | (?:flight|航班号?)[\ :：]{{0,2}}{_FLIGHT}(?![a-z0-9]|[\ -]\d{{3}}) | {_FLIGHT}(?=航班)
        | (?-i:[CDGKTZ])\d{{3,4}}(?=次)  # a train
        | [0-9a-f]{{8}}(?:-[0-9a-f]{{4}}){{3}}-[0-9a-f]{{12}}  # an id
        | [\w.+-]{{1,64}}+@[\w-]+\.[a-z][\w.-]*
    )"""
_SHAPE = r"""(?<![a-z0-9])(?:
    (?:\d{3,4}\ \d{3,4} | \d\d(?:\ \d\d){2,3} | \d(?:\ \d){3,7})(?![a-z0-9]|[.:/-]\d)
    | (?=[a-z0-9-]{4})[a-z0-9]++(?:-[a-z0-9]++)*+
)"""
_LINK = r"https?://[!#-&*-;=?-Z^-z~]*[\w/=]"
_SCAN = re.compile(rf"(?P<link>{_LINK})|{_FIGURE}|(?P<shape>{_SHAPE})", re.I | re.X | re.A)
_RUN = re.compile(r"[A-Za-z0-9]+")
_GLUED = re.compile(r"[A-Za-z]+(\d{4,8})|(\d{4,8})[A-Za-z]+")

_CODE = re.compile(r"(?=.*\d)(?:[\d ]{4,15}|[A-Za-z\d]{4,10}|[A-Z\d]+(?:-[A-Z\d]+)+)")
_CAPITALS = re.compile(r"[A-Z]{4,8}|[A-Z]{3,4}-[A-Z]{3,4}")
_UNSPEAKABLE = re.compile(r"(?=.{6}).*[^AEIOUY-]{4}")
# A year, a date or a range of days, a card's ending, or a reference.
_MOSTLY_OTHER = re.compile(
    r"(?:199|20[0-3])\d(?:[01]\d[0-3]\d|[ -]20[0-3]\d)?|\d\d?-\d\d?(?:-(?:20[0-3]\d|\d\d))?"
    r"|[Xx]+\d{4}|\d{9,12}"
)
_CARD_BEFORE = re.compile(
    r"(?:\b(?:ending(?: in| with)?|card|acct|account|a/c) |(?:尾[号號数數]|[末后後][四4][位码碼]"
    r"|[账帳][户戶]|卡|钱包)[为為是：: ]?|(?<![\s:：]\*)[*•] ?)\Z",
    re.I,
)
_AMOUNT_BEFORE = re.compile(
    r"(?:\b(?:amount|amt|total|balance|paid|spent|(?:debit|credit)ed (?:by|for|with))"
    r"|[金余餘][额額]|消[费費]|支[付出]|收入|扣款)(?: of| is)?[为為是：: ]*\Z"
    r"|(?:\b(?:payment|transfer|refund|fee|bill) of |\b(?:rent|price|salary) (?:of |is )?"
    r"|[转轉][账帳]|[收还還]款|房租|工资)\Z",
    re.I,
)
_LABEL = (
    r"(?:code|pass(?:word|cod)?|\bpin|\botp|pwd|[码碼]|口令|コード|パスワード|번호|c[oó]digo|код)"
)
OPENING = r"""[\s:：=『「【\[(（"“'*#-]{0,12}"""  # what may stand between a name and its code
_POINTS_AHEAD = re.compile(
    rf"(?:{_LABEL}(?:[^\d]{{0,60}}(?:\bis|[:：\n为為是]))?|\b(?:use|enter)|[凭憑]|[输輸]入){OPENING}\Z",
    re.I,
)
_POINTS_BACK = re.compile(rf"\W{{0,3}}(?:(?:is|as) (?:your|the)|[是为為]).{{0,40}}{_LABEL}", re.I)
_SECRET = re.compile(r"(?=.*\d)(?=.*[A-Za-z]).{12,}")
_SIGNS_IN = re.compile(
    r"(?:log|sign)(?:ging|ing)?[ _-]?in|magic|verif|reset|token=|\bauth\b"
    r"|登[录錄入]|[验驗][证證]|重置",
    re.I,
)


@dataclass(frozen=True)
class Shape:
    """A stretch of a text. `key` is the same however it is spaced or typeset."""

    start: int
    end: int
    key: str
    parts: tuple["Shape", ...] = ()  # those of G-123456, or of a link
    is_link: bool = False


def shapes_in(text: str) -> Iterator[Shape]:
    """Every word, number and link but amounts, dates, times, phone numbers and addresses."""
    text = text if text.isascii() else text.translate(_NARROW)
    for found in _SCAN.finditer(text):
        if found["link"]:
            yield Shape(*found.span(), found[0], _parts(found), is_link=True)
        elif found["shape"] and (not found[0].isalpha() or found[0].isupper()):
            yield Shape(*found.span(), key_of(found[0]), _parts(found))


def codes_in(text: str) -> Iterator[Shape]:
    for shape in shapes_in(text):
        if shape.is_link:  # most of its numbers are only for tracking
            signs_in = _SIGNS_IN.search(text, max(shape.start - _REACH, 0), shape.end + _REACH)
            for part in shape.parts:
                if (signs_in and _SECRET.match(part.key)) or _is_pointed_at(text, part):
                    yield part
        elif _is_code(text, shape):
            yield from (shape, *(part for part in shape.parts if _is_code(text, part)))
        elif not _MOSTLY_OTHER.fullmatch(text, shape.start, shape.end):
            yield from (part for part in shape.parts if _is_code(text, part))


def key_of(code: str) -> str:
    return re.sub("[ -]", "", code).upper()


def _parts(found: re.Match[str]) -> tuple[Shape, ...]:
    spans = []
    for run in _RUN.finditer(found.string, *found.span()):
        spans.append(run.span())
        if glued := _GLUED.fullmatch(found.string, *run.span()):
            spans.append(glued.span(glued.lastindex or 0))
    return tuple(
        Shape(start, end, key_of(found.string[start:end]))
        for start, end in spans
        if end - start >= 4 and (start, end) != found.span()
    )


def _is_code(text: str, shape: Shape) -> bool:
    word = text[shape.start : shape.end].translate(_NARROW)
    if _CAPITALS.fullmatch(word):
        return bool(_UNSPEAKABLE.match(word)) or _is_pointed_at(text, shape)
    if not (4 <= len(shape.key) <= 12 and _CODE.fullmatch(word)):
        return False
    before = text[max(shape.start - 30, 0) : shape.start]
    is_card = len(word) == 4 and _CARD_BEFORE.search(before) and not text.startswith("*", shape.end)
    is_figure = word.isdigit() and (is_card or _AMOUNT_BEFORE.search(before))
    return not (is_figure or _MOSTLY_OTHER.fullmatch(word)) or _is_pointed_at(text, shape)


def _is_pointed_at(text: str, shape: Shape) -> bool:
    ahead = _POINTS_AHEAD.search(text, max(shape.start - _REACH, 0), shape.start)
    return bool(ahead or _POINTS_BACK.match(text, shape.end, shape.end + _REACH))
