"""Reads receipts and card alerts in mail. Most mail with a price in it is neither."""

import re
from dataclasses import replace
from datetime import datetime
from email.utils import parseaddr

from lifeloom.features.ledger import kind_words
from lifeloom.features.ledger.merchants import tidy
from lifeloom.features.ledger.sighting import Sighting
from lifeloom.features.ledger.texts import details
from lifeloom.features.ledger.texts.amounts import mentions
from lifeloom.features.ledger.texts.grammar import Verdict
from lifeloom.features.ledger.texts.outline import NAME, NUMBER
from lifeloom.features.ledger.texts.rules import Reading, plain, read_text

MAX_CHARACTERS = 6000
_RECEIPT = re.compile(
    r"\breceipt\b|payment (?:confirm|success|received|complete)|you(?:.ve| have)? (?:paid|sent a "
    r"pay)|thanks?(?: you)? for your (?:payment|purchase|order)|order confirm|purchase confirm"
    r"|your refund|refund (?:confirm|issued|processed)|(?:支付|付款|扣款|缴费|退款|购买)成功|收据"
    r"|付款凭证|用户支付通知|^your [\w.]+ order (?:of |#)|^your .{0,30}\b(?:trip|ride) with ",
    re.I,
)
_ALERT = re.compile(
    r"transaction|purchase|\bcharge|debit|credited|deposit|\balert\b|交易提醒|消费提醒|动账", re.I
)
_NOT_MINE = re.compile(
    r"^\s*(?:re|fwd?|回复|转发)\s*[:：]|% off|\b(?:sale|deals?|offers?|newsletter|digest|summary"
    r"|weekly|shipped|delivered|statement|due|upcoming|reminder|quote|fail\w*|declined|cancell?ed"
    r"|win|annual (?:tax|giving|donation)|year.end)\b|优惠|促销|账单|发货|失败|\(AD\)",
    re.I,
)
_NOT_SPENT = re.compile(
    r"(?:will|won.t|not) be (?:charged|billed)|(?:cash|pay) on (?:delivery|arrival)|pay at the"
    r"|awaiting payment|payment (?:is )?(?:due|pending)|not a (?:payment )?receipt|货到付款"
    r"|待付款|待支付|(?:amount|total) (?:paid|charged)\W{0,4}0(?:[.,]00)?(?![.,]?\d)"
    r"|\bnet pay\b|\bpay ?(?:slip|stub)\b|remittance advice",
    re.I,
)
# The surest label first.
_TOTALS = [
    re.compile(rf"(?:{labels})(?:\s*\([^)]{{0,20}}\))?[\s:|*.]*$", re.I)
    for labels in (
        r"(?:amount|total) (?:paid|charged|refunded)|refund (?:total|amount)|you paid|payment of"
        r"|total refund|票款共计|payment amount|实付款?(?:金额)?|(?:支付|付款|扣款|退款)金额",
        r"grand total|order total|订单总额",
        r"(?<!sub)(?<!sub )(?<!sub-)(?<!item )(?<!items )\btotal|合计|总计",
    )
]
_SELLER = re.compile(
    r"(?:receipt from|payment to) (.{2,50}?)(?= [#\[(]| (?:was|is|has|will|failed|declined)\b|$)",
    re.I,
)
_GOODS = re.compile(r"(?<= order of ).+|(?<=^Your refund for ).+")
# An order is not yet a payment: the mail must say that it was paid.
_PAID = re.compile(
    r"\breceipt\b|\b(?:paid|charged|refunded|billed to)\b|\brefund (?:total|issued|processed)"
    r"|total refund|payment (?:confirm|success|received|complete)|for your payment|sent a payment"
    r"|(?:支付|付款|扣款|缴费|退款|购买)成功|成功(?:支付|购买)|收据|付款凭证|实付|已支付",
    re.I,
)
_FAILED = re.compile(
    r"\b(?:was|been|is) (?:declined|unsuccessful|rejected|cancell?ed)|payment failed"
    r"|\b(?:could ?n.t|could not|unable to) (?:be )?(?:process|charg|collect)|(?:支付|扣款)失败",
    re.I,
)


def read_mail(
    subject: str, sender: str, body: str, received: datetime, home: str
) -> Reading | None:
    whole, seller = subject, found[1] if (found := _SELLER.search(subject)) else ""
    subject = _GOODS.sub(NAME, subject.replace(seller, NAME) if seller else subject)
    if _NOT_MINE.search(subject) or not (_RECEIPT.search(subject) or _ALERT.search(subject)):
        return None
    body = body[:MAX_CHARACTERS]
    name, address = parseaddr(sender)
    seller = seller or name or address.split("@")[-1]
    if receipt := _receipt(subject, seller, plain(body), received, home):
        receipt.sighting.note = whole[:200]
    return receipt or _alert(whole, body, received, home)


def _receipt(subject: str, seller: str, body: str, received: datetime, home: str) -> Reading | None:
    if not _RECEIPT.search(subject) or _NOT_SPENT.search(body):
        return None
    amounts = mentions(body, home)
    for label in _TOTALS:
        totals = {
            (each.amount, each.currency)
            for each in amounts
            if label.search(body, max(0, each.start - 50), each.start)
        }
        if totals:
            break
    if len(totals) != 1:
        return None
    [(amount, currency)] = totals
    is_refund = kind_words.REFUND.search(subject.lower())
    is_repayment = re.search(r"(?:credit card|信用卡).{0,20}(?:payment|还款)", subject, re.I)
    is_received = not is_refund and re.search(r"payment received", subject, re.I)
    if is_received and "your payment" not in body.lower():
        return None  # it may be the user who was paid
    card = details.card_of(body)
    sighting = Sighting(
        amount,
        received,
        currency or home,
        "refund" if is_refund else "repayment" if is_repayment else "expense",
        "in" if is_refund else "out",
        "near",
        tidy(seller),
        "",
        details.account_of("", card),
        card,
    )
    total = next(each for each in amounts if (each.amount, each.currency) == (amount, currency))
    is_doubted = _FAILED.search(body) is not None
    is_paid = total.is_clear and (_PAID.search(subject) or _PAID.search(body)) and not is_doubted
    shape = re.sub(r"\S*\d\S*|\b\w+day\b", NUMBER, subject.lower()) + "!" * is_doubted
    verdict: Verdict = "moved" if is_paid else "unclear"
    return Reading(verdict, sighting, shape, [total], [0], sighting.direction, is_doubted)


def _alert(subject: str, body: str, received: datetime, home: str) -> Reading | None:
    """A bank's alert is a text in an envelope. It must name the card, and one payment."""
    paragraphs = [subject, *re.split(r"\n\s*\n", body)[:12]]
    readings = (read_text(each, received, home) for each in paragraphs)
    found = [each for each in readings if each and each.sighting.card.isdigit()]
    if not (moved := [each for each in found if each.verdict == "moved"]):
        return next((each for each in found if each.verdict != "notice"), next(iter(found), None))
    is_one = len({each.sighting.amount for each in moved}) == 1
    return moved[0] if is_one else replace(moved[0], verdict="unclear")
