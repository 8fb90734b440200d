"""Who is speaking: a bank or wallet, some other machine, or a person."""

import re
from typing import Literal

from lifeloom.features.ledger.texts.grammar import any_of

Speaker = Literal["bank", "machine", "unknown", "person"]

_BRAND = any_of(
    r"[银銀]行|农信|信用[卡社]|[钱錢]包|支付|微信收款|云闪付|花呗|借呗|白条|月付|公积金|金融"
    r"|数字人民币"
    r"|[滙匯]豐|恒生|渣打|星展|中銀|轉數快|八達通|中國信託|國泰|玉山|台新|富邦|^95\d{3}$",
    r"bank|pay(?!ment)|card\b|visa|amex|wallet|money|monzo|getmondo|revolut|pesa|phonepe|venmo"
    r"|zelle",
    r"\b(?:hsbc|barclay\w*|natwest|lloyds|halifax|santander|nationwide|starling|citi|wells fargo"
    r"|chase|bofa|capital one|discover|ally|chime|sofi|usaa|cash app|apple cash|wise|n26|ing|bunq"
    r"|octopus|mox"
    r"|hang seng|dbs|posb|ocbc|uob|anz|nab|westpac|fnb|absa|capitec|momo|gcash|bkash|sbi|hdfc)\b",
)
_ACCOUNT = any_of(
    r"尾[号號数數]|末[四#][位碼]|[账帐賬帳][户戶]|戶口|[借储贷][记蓄]卡|信用卡|[钱錢]包|支付宝"
    r"|微信支付",
    r"\b(?:a/c|acc?t?|account|card|visa|mastercard|amex|upi|wallet|paypal|venmo|zelle|fastag)\b",
)
# What only a ledger's own machine writes: a balance or a reference.
_RECORD = re.compile(
    r"(?:\bbal(?:ance)?|\bavail\w*|spendable|[余餘][额額])(?: is|:[a-z -]{1,20}|[:为 ])*¤"
    r"|\b(?:amount|amt): ?¤"
    r"|\b(?:ref\w*|rrn|utr|trxid|(?:transaction|txn|trans) id)\b(?: no| is|[:. ])*[#◊]"
)
_SIGNATURE = re.compile(r"^[【\[][^】\]]{2,14}[】\]]|[【\[][^】\]]{2,14}[】\]]$|^[^:¤,.\n]{2,24}:")
_CHAT_APP = re.compile(
    r"tencent\.(?:mm|mobileqq)|^(?:微信|wechat|qq|line|messenger)$|whatsapp|telegram|signal|discord"
    r"|slack|facebook|instagram|naver\.line|viber"
)
_MOBILE = re.compile(r"\+\d{10,14}|1[3-9]\d{9}|0?\d{10}")
_MACHINE = re.compile(r"\d{3,8}|10\d{6,}|[A-Z\d-]{3,}|\w+(?:\.\w+)+")
_FIRST_PERSON = re.compile(
    r"我(?![行司们們社的])|帮[你您]|[吧啦哈呀哦呢][?!。~]?$|\b(?:i|i've|i'm|i'll|me|lol|btw|haha"
    r"|xx)\b(?![-/*#])"
    r"(?<!ac xx)"
)
_REGIONS = {
    "HKD": r"[滙匯]豐|恒生|中銀|轉數快|八達通|簽賬|香港|hang seng"
    r"|payme\b|octopus|alipayhk|\bmox\b|\bhk\b",
    "TWD": r"末[四4]碼|中國信託|國泰|玉山|台新|富邦|永豐|兆豐|[台臺]灣|街口|郵局|ctbc|刷卡消費",
    "AUD": r"commbank|westpac|\bnab\b|\bosko\b|payid|bankwest|\bubank",
    "SGD": r"\b(?:posb|ocbc|uob|paynow|paylah)\b",
    "CAD": r"interac|\b(?:rbc|cibc|bmo|scotiabank)\b",
    "PKR": r"\b(?:hbl|ubl|meezan|jazzcash|easypaisa|raast)\b",
}
_REGION = re.compile("|".join(f"(?P<{code}>{words})" for code, words in _REGIONS.items()))


def speaker_of(sender: str, title: str, outline: str, *, has_card: bool) -> Speaker:
    """The outline keeps a merchant's name out of this, too."""
    if _CHAT_APP.search(sender.lower()):  # anyone can write there, so only the chat's name counts
        return "bank" if _BRAND.search(title.lower()) else "person"
    signature = " ".join(_SIGNATURE.findall(outline))
    is_mobile = _MOBILE.fullmatch(re.sub(r"[ ()-]", "", sender)) and sender[:2] != "10"
    is_known = _BRAND.search(sender.lower()) is not None
    if not is_known and _FIRST_PERSON.search(outline.partition("¤")[0] if has_card else outline):
        return "person"
    if has_card or _RECORD.search(outline):
        return "bank"
    if is_mobile:
        return "unknown" if _BRAND.search(signature) else "person"
    if is_known or _BRAND.search(f"{title.lower()} {signature}"):
        return "bank"
    if _MACHINE.fullmatch(sender) or signature or (title and sender):
        return "bank" if _ACCOUNT.search(outline) else "machine"
    return "unknown"


def is_brand(title: str) -> bool:
    return _BRAND.search(title.lower()) is not None


def names_an_account(outline: str) -> bool:
    return _ACCOUNT.search(outline) is not None


def local_currency(words: str) -> str | None:
    """What "$", "元" or "Rs" means in the country of the bank that these words name."""
    return found.lastgroup if (found := _REGION.search(words.lower())) else None
