"""Finds one-time codes and card numbers, so that they are neither stored nor shown to a model.

Codes that the user will ask about later (parcel pickup, bookings, coupons) are left alone.
"""

import re
from collections.abc import Iterator

MASK = "******"
_NEAR = 300  # characters on each side of a hint that can hold its code

# Cheap to look for in a long mail; the patterns below run only around these.
_HINT = re.compile(
    r"code|otp|pass(?:word|cod)|\bpin\b|p/w|[码碼]|口令|输入|輸入|コード|パスワード|번호|kennwort|\bm?tan\b"
    r"|c[oó]digo|код|\bto (?:verify|log ?in|sign ?in)|(?:sign|logg)ing in|safekey"
)
_NAME = r"""(?:
    (?:[验驗][证證]|校[验驗]|[认認][证證]|[动動][态態]|短信|[随隨][机機]|登[录錄入陆]|安全|激活|[确確][认認]|一次性|临时)
        (?:[密代]?[码碼]|口令)
    | (?:認証|確認|セキュリティ)コード | ワンタイム | パスワード | 인증\ ?번호
    | (?<![a-z])(?:
        otp | m?tan(?=:) | passcode | (?:2fa|mfa)\ code | safekey
        | one[-\ ]?time\ (?:pass(?:word|code)|code|pin|p/w|key)
        | (?:verification|verify|security|log-?\ ?in|sign-?\ ?in|authentication|auth
            |activation|reset|recovery|validation|single-use|temporary|[46]-digit|six-digit|guard
            |telegram|snapchat|whatsapp|facebook|instagram|wechat|viber|tinder|discord
        )\ (?:code|pin)
        | (?:temporary|dynamic)\ password | code\ de\ (?:v[ée]rification|s[ée]curit[ée]|connexion)
        | c[oó]digo\ de\ (?:verifica\w+|seguridad|seguran\w+) | код(?:\ подтверждения)?
        | code\ to\ (?:verify|confirm|log\ ?in|sign\ ?in|reset)
    )(?![a-z])
    | einmal(?:kennwort|passwort|code) | (?:best[äa]tigungs|sicherheits|anmelde)code
)"""
_START = r"(?<![a-z0-9*#¥￥$€£₹/])(?<!\d[.,:-])"
_END = r"(?![a-z0-9@]|[.,:/-]\d|\ \d{3}|\ ?[元年月分])"
_DIGITS = rf"{_START}(?P<code>\d{{3}}[\ -]\d{{3}}|\d{{4,8}}){_END}"
_MIXED = rf"{_START}(?P<code>\d{{3}}[\ -]\d{{3}}|(?=[a-z]*\d)[a-z0-9]{{4,8}}){_END}"
_CAPITALS = rf"{_START}(?P<code>(?-i:[A-Z]{{5,8}}|[A-Z0-9]{{3}}-[A-Z0-9]{{3}})){_END}"
_OPENING = r"""[\s:：『「【\[(（"“'*]{0,12}"""
# The rest of a sentence, unless it turns to a helpline or a reference.
_CLAUSE = (
    r"(?:(?!\.\s|call|dial|help|\bref|\bsms|fraud|致电|拨打|热线|客服|电话)[^。！!\n]){0,100}?"
)
_KEPT = r"(?:promo|discount|coupon|voucher|gift|referral|invit|zip|post|track|pick|collect|locker|door|gate|book|reserv|order|dress|error|offer|parcel|delivery)"  # noqa: E501
_PLAIN = rf"your\ (?:(?!{_KEPT}|confirmation)[\w.&-]+\ ){{0,3}}code"
_CODES = [
    re.compile(pattern, re.I | re.X)
    for pattern in (
        rf"{_NAME}[)）]?(?:\s*(?:is|ist|est|es|为|為|是|は|密[码碼]))?{_OPENING}{_MIXED}",
        rf"{_NAME}(?:\ is\ |\ ?[:：]\s*){_CAPITALS}",
        rf"{_NAME}{_CLAUSE}(?:\ is|[:：为為是]){_OPENING}{_DIGITS}",
        rf"{_NAME}(?s:.){{0,250}}?\n[\ \t]*{_MIXED}[\ \t]*(?:\n|$)",  # on a line of its own
        rf"(?m:^){_DIGITS}[\ \t]*\n\s*(?:your\ |this\ is\ your\ )?{_NAME}",
        rf"{_MIXED}\ (?:is|ist|est|es|as|-)\ {_CLAUSE}{_NAME}",
        rf"{_DIGITS}\ (?:is|as)\ (?:your|the)\ (?:(?!{_KEPT})[\w.&-]+\ ){{0,4}}(?:code|password)\b",
        rf"{_DIGITS}(?![^\n]{{0,3}}[卡账帐])[】\]』」\ （(]{{0,3}}(?:[是为為]?[\u4e00-\u9fff]{{0,10}}?){_NAME}(?![)）]?[为為是:：])",  # noqa: E501
        rf"(?:{_PLAIN}(?:\ is)?|\A\W*code){_OPENING}{_DIGITS}",
        rf"(?:use|enter|[输輸]入)\ ?(?:code\ )?{_DIGITS}\ ?(?:to\ (?:verify|log\ ?in|sign\ ?in|authenticate|reset)|[以来來]?(?:登[录入錄]|[验驗][证證]))",  # noqa: E501
        rf"(?:use|enter)\ (?:code\ )?{_DIGITS}[^.!\n]{{0,40}}\b(?:sign|logg)ing\ in\b",
    )
]
_CONFIRMATION = [
    re.compile(rf"confirmation\ code(?:\ is)?{_OPENING}{code}", re.I | re.X)
    for code in (_DIGITS, r"(?P<code>(?-i:[A-Z0-9]{3}-[A-Z0-9]{3}))\b(?!-)")
]
_BOOKING = re.compile(r"book|reserv|flight|hotel|order|ticket|appointment|stay|payment", re.I)
# A code with no telling name counts if it comes with a warning, and is for nothing that is kept.
_UNNAMED = re.compile(rf"(?:\bcode|代码|授权码)(?:\ is|[为是])?{_OPENING}{_DIGITS}", re.I | re.X)
_WARNING = re.compile(
    r"(?:never|not|n['’]t) share (?:this|the|your) (?:\w+ ){0,2}code|与他人共享|分钟内有效", re.I
)
_FOR_KEEPING = re.compile(rf"\b{_KEPT}|取件|提货|门禁|优惠", re.I)

_LONG_NUMBER = re.compile(
    r"(?=[2-6])(?:\d{15,19}|62\d\d(?:[ \xa0-]\d{4}){3}[ \xa0-]\d{3}|\d{4}(?:[ \xa0-]\d{4}){3}|\d{4}[ \xa0-]\d{6}[ \xa0-]\d{5})(?![\dA-Za-z])",  # noqa: E501
    re.A,
)
_ISSUER = re.compile(r"(?:4\d|5[1-5]|2[2-7]|35|6[0245])\d{14}|3[47]\d{13}|62\d{15,17}")
_REFERENCE = re.compile(
    r"(?:[\dA-Za-z]|(?:[单單]号?|流水号?|编号|交易号|order|tracking|ref\w*|invoice)\W{0,2}(?:no|number|id)?\W{0,3})$",
    re.I | re.A,
)


def has_code(text: str) -> bool:
    return any(_code_spans(text))


def mask_codes(text: str, also: str = "") -> str:
    """A code is masked wherever it occurs, and so is one that the text `also` gives away."""
    codes = {part[start:end] for part in (text, also) for start, end in _code_spans(part)}
    if not codes:
        return text
    return re.sub(rf"(?<!\d)(?:{'|'.join(map(re.escape, codes))})(?!\d)", MASK, text)


def mask_cards(text: str) -> str:
    """Keeps the last four digits, which name the card."""

    def masked(found: re.Match[str]) -> str:
        digits = re.sub(r"\D", "", found[0])
        before = text[max(found.start() - 24, 0) : found.start()]
        is_card = _ISSUER.fullmatch(digits) and _passes_luhn(digits)
        return f"**** {digits[-4:]}" if is_card and not _REFERENCE.search(before) else found[0]

    return _LONG_NUMBER.sub(masked, text)


def _code_spans(text: str) -> Iterator[tuple[int, int]]:
    for start, end in _hinted(text):
        part = text[start:end]
        patterns = _CODES if _BOOKING.search(part) else [*_CODES, *_CONFIRMATION]
        if _WARNING.search(part) and not _FOR_KEEPING.search(part):
            patterns = [*patterns, _UNNAMED]
        for pattern in patterns:
            for found in pattern.finditer(part):
                yield start + found.start("code"), start + found.end("code")


def _hinted(text: str) -> list[tuple[int, int]]:
    stretches: list[tuple[int, int]] = []
    for hint in _HINT.finditer(text.replace("İ", "i").lower()):  # İ alone grows when lowered
        start, end = max(hint.start() - _NEAR, 0), hint.end() + _NEAR
        if stretches and start <= stretches[-1][1]:
            start = stretches.pop()[0]
        stretches.append((start, end))
    return stretches


def _passes_luhn(digits: str) -> bool:
    weighted = (int(digit) * (1 + place % 2) for place, digit in enumerate(reversed(digits)))
    return sum(sum(divmod(each, 10)) for each in weighted) % 10 == 0
