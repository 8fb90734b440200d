"""Reads a bank's text or an app's notification, with no model."""

import re
import unicodedata
from dataclasses import dataclass, replace
from datetime import datetime

from lifeloom.features.ledger import kind_words
from lifeloom.features.ledger.merchants import tidy
from lifeloom.features.ledger.sighting import Direction, Kind, Sighting
from lifeloom.features.ledger.texts import chinese, details, english, senders
from lifeloom.features.ledger.texts.amounts import Mention, mentions
from lifeloom.features.ledger.texts.grammar import Claim, Verdict, claims_in
from lifeloom.features.ledger.texts.outline import Outline, outline_of
from lifeloom.services.events.masking import has_one_time_code

MAX_CHARACTERS = 1000  # what is read of a text; a longer one is never booked unasked
MAX_AMOUNTS = 12
_LINK = re.compile(r"https?://[!-~]+|\b[a-z0-9.]{1,40}\.(?:com|cn|ly|me|in)/[!-~]*", re.I)
_ADVERT = re.compile(
    r"退订|拒收请?回|\bt&cs?\b|terms apply|\bunsubscribe\b|\b(?:promo|use) code\b|\bexpir(?:es|ing)"
    r"|\bvalid (?:till|until|for)|\b(?:shop|order|play|apply|claim|buy|withdraw) now|\bbonus\b"
)
_CARD_PAID = re.compile(
    r"\b(?:payment|pymt|autopay)\b.{0,70}\b(?:(?:to|towards)(?! ◊ (?:with|using|on|from|via))"
    r"|(?:received|posted|credited|applied).*"
    r"(?:for|on|in)) (?:your )?(?:(?!with|using|from|via|was|has|on )[\w◊]+ ){0,5}(?:\w*card|visa"
    r"|amex)\b"
    r"|\b(?:received|thanks?(?: you)? for) (?:your|a|the) (?:\S+ ){0,3}payment\b(?!.*(?:from ◊"
    r"|using|with|via|by)).*(?:card|visa|amex)|\bpayment\b.{0,20}\b(?:for|on) your (?:\w+ ){0,4}"
    r"card\b.{0,30}\b(?:received|credited|posted)"
    r"|\byour (?:\w+ ){1,3}card payment\b(?!.*(?:to|at) ◊).*\b(?:posted|received|applied)"
    r"|^[^向]*(?<!账户)信用卡.*(?:[还還]款|存入|约定账户|[缴繳]款)|[缴繳]信用卡[款费費]"
)
_INSTRUMENT = re.compile(r"\b(?:with|using|via|through) (?:[\w◊]+ ){0,5}card\b")
_TO_A_CARD = re.compile(
    r"^(?!.*(?:debit|prepaid|acc|a/c|salary|transfer)).*\bcard\b.*credited|credit card"
    r"|card\b.*\bfrom ◊|credit of ¤ from ◊.*card|信用卡"
)
_TOPPED_UP = re.compile(
    r"(?:transfer\w*|cash\w* out|withdr\w+|sent|moved)\b.{0,20}to your bank(?!.*from ◊)|add.value"
    r"|top.?up|topped up|you(?:'ve| have)? added|[增儲]值"
)
_TO_NOBODY = re.compile(r"(?<!支付)(?<!消费|汇款)转出¤|产品代码|年利率")
# In a bank's text, it may be takings; the wallet's statement settles that when it comes.
_VIA_WALLET = re.compile(r"^(?![你您]?的?(?:零钱|余额)提现).*提现|\w于.{0,20}向[您你].{0,20}转存")
_MEMO_OF_A_REFUND = re.compile(r"(?:消费)?(?:退[款货]|冲正|撤销)|(?:refund|reversal|rvsl)\b", re.I)
_PAYER_FIRST = re.compile(r"(?:^|[】:])([^,。:【】#\d]{2,12}?)(?:于[\d月日:时分]+)?向[您你]")


@dataclass(frozen=True)
class Reading:
    verdict: Verdict
    sighting: Sighting  # the payment, or the best guess at one
    shape: str  # the same for all texts of one template
    amounts: list[Mention]
    open_places: list[int]  # of the amounts that are no balance, limit or offer
    direction: Direction | None = None  # if the text states it
    is_doubted: bool = False  # something speaks against a payment, so only the user can book it


def plain(text: str) -> str:
    return " ".join(_lines(text).split())


def _lines(text: str) -> str:
    text = _LINK.sub(" ", unicodedata.normalize("NFKC", text).replace("’", "'"))
    return "\n".join(filter(None, (" ".join(line.split()) for line in text.splitlines())))


def read_text(
    text: str, received: datetime, home: str, sender: str = "", title: str = ""
) -> Reading | None:
    """None if it has no amount, or if no bank wrote it and it reports no payment."""
    is_whole, has_link = len(text) <= MAX_CHARACTERS, "://" in text
    text, title = _lines(text[:MAX_CHARACTERS]), plain(title[:200])
    if not re.search(r"\d", text + title):
        return None
    text, shop = _with_title(text, title, home)
    if not (amounts := mentions(text, home)[:MAX_AMOUNTS]) or has_one_time_code(text):
        return None
    outline = outline_of(text, amounts)
    if local := senders.local_currency(f"{sender} {outline.words}"):
        amounts, home = mentions(text, local)[:MAX_AMOUNTS], local
    grammar = chinese.CHINESE if outline.is_chinese else english.ENGLISH
    claims = claims_in(outline, [each.sign for each in amounts], grammar)
    place, claim = _chosen(claims, amounts)
    card = details.card_of(text)
    speaker = senders.speaker_of(sender, title, outline.words, has_card=bool(card))
    verdict = claim.verdict
    if verdict in ("moved", "unclear") and not card and _ADVERT.search(outline.words):
        verdict = "unclear" if verdict == "moved" and speaker == "bank" else "notice"
    if not _concerns_the_books(speaker, verdict, claim):
        return None
    is_trusted = speaker != "unknown" or (
        claim.is_terse and not has_link and _is_formal(claim.words, sender)
    )
    if verdict == "moved" and not (is_trusted and is_whole and amounts[place].is_clear):
        verdict = "unclear"
    kind, direction = _kind(claim, outline)
    payer = _PAYER_FIRST.search(text) if outline.is_chinese else None
    merchant = payer[1] if payer else outline.merchant or shop
    moment, timing = details.time_of(text, received)
    sighting = Sighting(
        amounts[place].amount,
        moment,
        amounts[place].currency or _unnamed_currency(text, amounts, outline, local, home),
        kind,
        direction,
        timing,
        tidy(merchant),
        account=details.account_of(text, card),
        card=card,
        hint=plain(text)[:200] if kind == "income" or not merchant else "",
    )
    shape = outline.words + "".join(each.sign + "?" * (not each.is_clear) for each in amounts)
    places = [place, *(each for each in claims if each != place)] if claims else []
    return Reading(verdict, sighting, shape, amounts, places, claim.direction, claim.is_doubted)


def _with_title(text: str, title: str, home: str) -> tuple[str, str]:
    """A notification's title is a part of its statement, or else the merchant's name."""
    if not title or mentions(title, home):
        return f"{title}{'。' if title[-1] > '~' else '. '}{text}" if title else text, ""
    is_heading = english.is_heading(title) or chinese.HEADING.fullmatch(title)
    if is_heading:
        return f"{title}\n{text}", ""
    return text, "" if senders.is_brand(title) else title


def _chosen(claims: dict[int, Claim], amounts: list[Mention]) -> tuple[int, Claim]:
    """The one amount that moved. With a rival, it is only a guess."""
    order = ("moved", "held", "released", "unclear", "notice")
    if not claims:
        return 0, Claim("notice")
    place = min(claims, key=lambda each: order.index(claims[each].verdict))
    claim, paid = claims[place], amounts[place]
    for other, said in claims.items():
        is_same = amounts[other].amount == paid.amount or amounts[other].currency != paid.currency
        is_rival = said.verdict == "moved" or (said.verdict, said.words) == ("unclear", claim.words)
        is_rival = is_rival and said.direction is not None
        is_against = other < place and said.is_doubted and amounts[other].amount == paid.amount
        if claim.verdict == "moved" and ((is_rival and not is_same) or is_against):
            return place, replace(claim, verdict="unclear")
    return place, claim


def _concerns_the_books(speaker: senders.Speaker, verdict: Verdict, claim: Claim) -> bool:
    if speaker in ("bank", "person"):
        return speaker == "bank"
    if (speaker, verdict) == ("machine", "unclear") and claim.direction and not claim.is_doubted:
        return True
    return verdict not in ("unclear", "notice") or senders.names_an_account(claim.words)


def _is_formal(words: str, sender: str) -> bool:
    """As a bank writes, and a friend saved under a name does not."""
    is_addressed = re.search(r"^(?:you|a|an|¤)\b|^your |^¤|您", words.strip()) is not None
    return is_addressed and not re.search(r"\d{7}", sender)


def _kind(claim: Claim, outline: Outline) -> tuple[Kind, Direction]:
    """A shop's name has no say. A payee's may show that the money stays the user's own."""
    words, direction = _INSTRUMENT.sub("", claim.words), claim.direction or "out"
    memo = outline.named("note", "memo")
    is_back = english.CAME_BACK.search(words) or chinese.CAME_BACK.search(words)
    if direction == "in" and (is_back or _MEMO_OF_A_REFUND.match(memo)):
        return "refund", "in"
    if _CARD_PAID.search(words):
        is_from_bank = re.search(r"debited|\bfrom (?:your|a/c|acc|check)|支出|转出|扣[缴繳]", words)
        return "repayment", "out" if is_from_bank else "in"
    if direction == "in" and _TO_A_CARD.search(words) and not re.search("cash ?back|返|回", words):
        return "refund", "in"
    is_with_another = "payer" in outline.names or re.search("airtime|mobile|phone|at ◊", words)
    if _TOPPED_UP.search(f"{words} {outline.named('other').lower()}") and not is_with_another:
        return "transfer", direction
    told = outline.named("party", "other", "place") + outline.named("shop") * outline.is_chinese
    kind = kind_words.kind_of(f"{words} {memo}", direction)
    if kind in ("expense", "income", "refund"):
        kind = "expense" if direction == "out" else "income"
        named = kind_words.kind_of(words.replace("◊", told), direction)
        is_own = named in ("transfer", "repayment") and not re.search("(?:at|with) ◊", words)
        if is_own or (not outline.names and _TO_NOBODY.search(outline.words)):
            kind = named if is_own else "transfer"
    if (kind, direction) == ("transfer", "in") and _VIA_WALLET.search(f"{words} {memo}"):
        kind = "income"
    return kind, direction


def _unnamed_currency(
    text: str, amounts: list[Mention], outline: Outline, local: str | None, home: str
) -> str:
    named = next((each.currency for each in amounts if each.currency), local)
    if named or outline.is_chinese:
        return named or "CNY"
    return "INR" if re.search(r"\b(?:UPI|IMPS|NEFT|SBI)\b", text) else home
