"""Reads a bank's text or an app's notification, with no model."""

import re
import unicodedata
from datetime import datetime

from lifeloom.core.language import language_of
from lifeloom.features.ledger import kind_words
from lifeloom.features.ledger.sighting import Direction, Kind, Sighting
from lifeloom.features.ledger.texts import cues, details
from lifeloom.features.ledger.texts.amounts import Mention, mentions

MAX_CHARACTERS = 1000  # no bank's text is longer
_LINK = re.compile(r"https?://[!-~]+|\b[a-z0-9.]{1,40}\.(?:com|cn|ly|me|in)/[!-~]*", re.I)
_CLAUSE_END = re.compile(r"[。;!]|,(?=[^\x00-\x7f])|(?<!\bno)(?<!\brs)\.(?: |$|(?=av))", re.I)
_SENTENCE_END = re.compile(r"[。!]|\. |$")
_NOT_A_CUE = re.compile(
    r"\b(?:credit|debit)(?: \w+)? card|\bcr\.? ?(?:limit|card)|\bdr\.? (?=[a-z]{3})", re.I
)
_TO_NOBODY = re.compile(r"(?<!支付)(?<!消费)转出|产品代码|年利率")
_CARD_ITSELF = re.compile(r"^[^向]*(?<!账户)信用卡.*(?:还款|扣款)")
_CAME_BACK = re.compile(r"已(?:原路)?退[回还]|credited back", re.I)
_FAILED_AND_BACK = re.compile(r"转账失败,.{0,20}已退回")
# In a bank's text, it may be takings; the wallet's statement settles that when it comes.
_VIA_WALLET = re.compile(r"^(?![你您]?的?(?:零钱|余额)提现).*提现")
_FROM_ANOTHER = re.compile(r"\w于.{0,20}向[您你].{0,20}转存")


def plain(text: str) -> str:
    return " ".join(_LINK.sub(" ", unicodedata.normalize("NFKC", text)).split())


def read_text(
    text: str, received: datetime, home: str, sender: str = "", title: str = ""
) -> Sighting | None:
    """None if it reports no payment. A sighting is "unsure" if it only looks like one."""
    if len(text) > MAX_CHARACTERS:
        return None
    text, title = plain(text), plain(title[:200])
    if not (paid := _payments(text, home)) and title:
        if _payments(title, home):
            text = f"{title}. {text}"
        elif not mentions(text, home):
            text = f"{title} {text}"
        paid = _payments(text, home)
    if not paid or (cues.NOT_PAID.search(f"{title} {text}") and not _FAILED_AND_BACK.search(text)):
        return None
    first = next((m for m in paid if text[: m.start].rstrip(": ").endswith("实付")), paid[0])
    end = found.start() if (found := _CLAUSE_END.search(text, first.end)) else len(text)
    claim = text[:end]  # what follows is balances, advice and advertising
    is_refund = kind_words.REFUND.search(f"{claim} {title}".lower()) is not None
    if cues.NOT_YET.search(claim) or (cues.FAILED.search(text) and not is_refund):
        return None
    sentence = text[: found.start() if (found := _SENTENCE_END.search(text, end)) else None]
    direction = "in" if is_refund else _direction(first, claim, sentence, title)
    speaker = title if cues.CHAT_APP.search(sender) else f"{sender} {title} {text}"
    is_official = cues.INSTITUTION.search(speaker) is not None
    is_app = bool(title) and not cues.CHAT_APP.search(sender)
    if cues.PERSONAL.search(claim) or not (is_official or direction):
        return None
    if not is_official and (cues.CHAT_APP.search(sender) or _is_person(sender)):
        return None
    card = details.card_of(text)
    if not card and (direction is None or cues.ADVERT.search(text)):
        return None
    is_stated = _direction(first, claim, claim, title) or _CAME_BACK.search(claim)
    if not is_stated and cues.NOT_YET.search(sentence):
        return None
    if language_of(claim) == "zh" and not (card or is_app or cues.DONE.search(claim)):
        is_official = False
    if is_acknowledged := bool(cues.ACKNOWLEDGED.search(claim)) and not is_refund:
        direction = "in" if re.search(r"card|visa|amex", text, re.I) else "out"
    rivals = {(m.amount, m.currency) for m in paid if _is_rival(m, first, text, len(sentence))}
    is_sure = direction and (is_official or is_app or _is_signed_receipt(claim)) and not rivals
    is_sure = is_sure and not _is_doubtful(first, sentence, direction, is_refund=is_refund)
    direction = direction or "out"
    merchant = details.merchant_of(text, direction)
    kind = "refund" if is_refund else _kind(claim, text, direction, merchant, card)
    if kind == "repayment" and _CARD_ITSELF.search(claim):
        direction = "in"
    moment, timing = details.time_of(sentence, received)
    return Sighting(
        first.amount,
        moment,
        first.currency or _unnamed_currency(text, home),
        "repayment" if is_acknowledged and direction == "in" else kind,
        direction,
        timing,
        merchant,
        account=details.account_of(text, card),
        card=card,
        hint=claim[:200] if kind == "income" or not merchant else "",
        standing="sure" if is_sure else "unsure",
    )


def _payments(text: str, home: str) -> list[Mention]:
    return [each for each in mentions(text, home) if each.is_payment]


def _is_doubtful(
    amount: Mention, sentence: str, direction: Direction | None, *, is_refund: bool
) -> bool:
    if not amount.is_clear or (cues.DOUBTFUL.search(sentence) and not _CAME_BACK.search(sentence)):
        return True
    if is_refund:
        return False
    # A sign or the word "credit" that speaks against the verbs.
    words = _NOT_A_CUE.sub("card ", sentence)
    has_credit = re.search(r"\bcredit\b(?! (?:limit|line))", words, re.I)
    return direction == "out" and (amount.sign == "+" or bool(has_credit))


def _is_signed_receipt(claim: str) -> bool:
    return claim[0] in "【[" and re.search("已|成功", claim) is not None


def _is_person(sender: str) -> bool:
    """A mobile number. Banks write from short codes and names."""
    return re.fullmatch(r"\+\d{10,14}|1[3-9]\d{9}", re.sub(r"[ ()-]", "", sender)) is not None


def _is_rival(other: Mention, first: Mention, text: str, sentence_end: int) -> bool:
    """Another amount that could be the payment. One in brackets only explains the first."""
    if other.amount == first.amount or not first.start < other.start < sentence_end:
        return False
    return not text[: other.start].rstrip().endswith("(")


def _direction(amount: Mention, claim: str, sentence: str, title: str) -> Direction | None:
    if amount.sign and language_of(claim) == "zh":
        return "out" if amount.sign == "-" else "in"
    for words in (claim, sentence, title):
        words = _NOT_A_CUE.sub("card ", words)
        out, in_ = cues.OUT.search(words), cues.IN.search(words)
        if out and in_:
            if language_of(words) == "zh":
                return _nearer(words, amount.start)
            return "out" if out.start() < in_.start() else "in"
        if out or in_:
            return "out" if out else "in"
    if amount.sign == "+" or cues.PROBABLY_IN.search(claim):
        return "in"
    return "out" if cues.PROBABLY_OUT.search(f"{title} {sentence}") else None


def _nearer(words: str, position: int) -> Direction:
    """Chinese puts the verb before the amount; a merchant's name in brackets may hold any word."""
    bare = re.sub(r"\([^)]*\)|【[^】]*】", lambda each: " " * len(each[0]), words)[:position]
    if re.search("向[您你]", bare):
        return "in"
    out, in_ = (
        max((m.end() for m in cue.finditer(bare)), default=0) for cue in (cues.OUT, cues.IN)
    )
    return "in" if in_ > out else "out"


def _kind(claim: str, text: str, direction: Direction, merchant: str, card: str) -> Kind:
    if re.search(r"账单已还清|从约定账户", text):
        return "repayment"
    if direction == "in" and re.search(r"add.value|top.?up|增值", claim, re.I):
        return "transfer"
    if direction == "in" and re.search(r"\bcredit (?:pending|of)\b.{0,30}\bcard from", claim, re.I):
        return "refund"
    kind = kind_words.kind_of(claim, direction)
    if (kind, direction) == ("transfer", "in") and (
        _VIA_WALLET.search(claim) or _FROM_ANOTHER.search(claim)
    ):
        return "income"
    if kind == "income" and card and re.search(r"信用卡.{0,20}存入", claim):
        return "repayment"
    if kind in ("expense", "income") and not merchant:
        # Money that leaves for no named party, or goes into a deposit, is only moved.
        where = claim if direction == "out" else text.replace("转出", "")
        return "transfer" if _TO_NOBODY.search(where) else kind
    return kind


def _unnamed_currency(text: str, home: str) -> str:
    named = next((each.currency for each in mentions(text, home) if each.currency), None)
    if named or language_of(text) == "zh":
        return named or "CNY"
    return "INR" if re.search(r"\b(?:UPI|IMPS|NEFT|SBI)\b", text) else home
