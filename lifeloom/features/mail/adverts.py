"""Tells adverts and newsletters from bulk mail about the user's own affairs.

A mail that shows signs of both is read: a needless model call costs less than a missed flight.
"""

import re
from collections.abc import Callable
from typing import Literal

from sqlmodel import col, or_, select

from lifeloom.core.app import Tx
from lifeloom.features.mail.models import Envelope
from lifeloom.features.mail.parsing import Mail
from lifeloom.services.events.models import Event
from lifeloom.services.people.kinds import kind_of
from lifeloom.services.people.models import Party
from lifeloom.services.search.filters import holding

# A `notice` is plainly about the user's affairs. A `circular` may be.
Verdict = Literal["notice", "circular", "advert"]

OPENING_CHARACTERS = 1500  # footers speak of "your account" too
LEAD_CHARACTERS = 400
MAX_REFERENCES = 3

_URL = re.compile(r"https?://[!-~]+")
_SELLS = re.compile(
    r"\d ?% off|[$£€¥]\d+ off|\b(?:sale|deals?|discounts?|coupons?|vouchers?|promo(?:tions?)?"
    r"|(?:special|exclusive|limited|member|new)[ -](?:time )?offers?|offer ends|use code"
    r"|(?:shop|buy|book|order|apply|upgrade|subscribe) (?:now|today)|save (?:up to|[$£€]?\d+)"
    r"|free (?:shipping|delivery|gift)|new arrivals|black friday|last chance|we miss you"
    r"|upgrade your|based on your|you may also like"
    r"|from (?:[$£€]\d+|\d+ (?:eur|usd|gbp))(?![.,]?\d| to)"
    r"|your (?:cart|basket|bag)|(?:fares|flights|prices|just|only) from|pre-?approved)\b"
    r"|优惠|優惠|促销|促銷|特惠|特价|特價|秒杀|折扣|\d折|满\d+减|立减|抢购|领券|红包|限时|大促|新品",
    re.I,
)
_SALES_DESK = re.compile(r"(?:deals?|offers?|promo(?:tions?)?|marketing|edm)@", re.I)
_DECLARED = re.compile(r"[(（\[【<](?:AD|ADV|广告|廣告)[)）\]】>]")
_PERIODICAL = re.compile(
    r"\b(?:newsletter|digest|weekly|daily|monthly|round-?up|briefing|edition|issue #?\d+|webinar"
    r"|this week|what['’]s new|new on|recommended|top picks)\b"
    r"|周刊|周报|日报|月刊|精选|推荐|第\d+期",
    re.I,
)
_AFFAIR = (
    r"(?:account|application|appointment|bill|boarding pass|booking|card|claim|contract|delivery"
    r"|deposit|e-?ticket|flight|invoice|itinerary|lease|licen[cs]e|membership|mortgage|order"
    r"|package|parcel|password|payment|permit|plan|policy|premium|prescription|receipt|refund"
    r"|renewal|rent|reservation|shipment|statement|stay|subscription|tariff|tickets?|train|trial)"
)
_YOUR_AFFAIR = rf"\byour (?!(?:next|first|dream|perfect|ideal)\b)(?:[\w.&'’-]+ ){{0,3}}{_AFFAIR}\b"
_AFFAIR_ZH = (
    "(?:订单|訂單|账单|帳單|航班|机票|機票|车票|车次|行程|预订|預訂|预约|預約|包裹|快递|保单|保單"
    "|账户|账号|帳戶|会员|订阅|合同|申请|退款|发票|套餐|信用卡|贷款|服务)"
)
_ABOUT = re.compile(
    rf"{_YOUR_AFFAIR}|\b(?:action (?:required|needed)|security alert|new sign-?in|receipt from"
    r"|correction to|recall|(?:price|fare|rate|schedule|gate|time) (?:change|increase)"
    r"|outage|check[- ]in)\b"
    rf"|[您你][^，。]{{0,12}}的[^，。]{{0,12}}{_AFFAIR_ZH}|{_AFFAIR_ZH}[^，。]{{0,4}}(?:通知|提醒)|电子[账客]|停[水电气]",
    re.I,
)
# Something has happened, or falls due.
_NEWS = re.compile(
    rf"(?:{_YOUR_AFFAIR}|(?:^|[.:!] )(?:{_AFFAIR}|(?-i:[A-Z][A-Z\d] ?\d{{2,4}}))\b)"
    r"(?:[^.!?\n]|\.\d){0,60}?\b(?:cancell?ed|delayed|rescheduled|changed|moved|confirmed|shipped"
    r"|dispatched|delivered|on (?:its|the) way|(?:over)?due|declined|failed|suspended|locked"
    r"|refunded|renews?|expires?|expired|ends|is ready|going up|increas(?:e|es|ing))\b"
    r"|\byou(?:['’]ll| will| have|['’]ve) be(?:en)? (?:charged|billed|rebooked|refunded)"
    r"|\b(?:amount|payment|balance) due\b"
    rf"|{_AFFAIR_ZH}[^。！\n]{{0,40}}?(?:取消|延误|延誤|变更|變更|变动|改期|已?发货|已出|已送达|已签收|到期"
    r"|逾期|扣款|续费|失败|异常|冻结)(?!订阅)|还款日|应还|应缴",
    re.I | re.M,
)
_CODE = r"(?<![A-Za-z\d-])(?![\d-]{5}\b)((?=[A-Z-]*\d)[A-Z\d][A-Z\d-]{4,29})(?![A-Za-z\d])"
_REFERENCE = re.compile(
    r"(?i:\b(?:booking|order|reservation|confirmation|invoice|claim|tracking|pnr)"
    r"(?P<label> (?:number|no|id|code|ref(?:erence)?)(?: is)?| ?#)?"
    r"|(?P<label_zh>(?:订单|訂單|运单|快递单|保单|预订|确认)编?[号號码]))"
    rf"[ :：#.为是]{{0,3}}{_CODE}"
)
_ANY_CODE = re.compile(_CODE)
_NO_REFERENCE = re.compile(
    rf"(?i:code|coupon|voucher|use|[惠扣换]码|券)[ :：\"“]{{0,3}}{_CODE}|\d{{4}}-\d\d-\d\d"
)
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\b"
_WHEN = re.compile(
    rf"\b\d\d?(?:st|nd|rd|th)? {_MONTH}|\b{_MONTH}\.? \d\d?(?!\d)|\d[/-]\d\d?[/-]\d|\d:\d\d"
    r"|\d ?[ap]m\b|\b(?:with)?in \d+ (?:hours|days)|\d月\d+[日号]|\d(?:天|日内|小时|点)",
    re.I,
)
_AMOUNT = re.compile(r"\d[.,]\d\d(?![\d%])|[$£€¥￥]\d|\d元")
_READER = re.compile(r"\byour?\b|[您你请請]", re.I)
_PENDING = re.compile(
    r"\b(?:(?:over)?due|expir\w+|arriv\w+|cancell?ed|delayed|collect\w*)\b|[到逾过]期|截止|送达|取件",
    re.I,
)
_SENTENCE_END = re.compile(r"[.!?]\s|[。！？\n]")
_LEAVING = re.compile(r"unsubscribe|opt[ -]out|退订|退訂|取消[订訂][阅閱]", re.I)
_SCHOOL = re.compile(
    r"school|academy|kindergarten|nursery|daycare|\.(?:edu|sch|k12)\b|学校|學校|小学|中学|幼儿园",
    re.I,
)
_PARENTS = re.compile(r"\b(?:parents?|families|guardians?|carers?|your child)\b|家长|家長", re.I)
_TO_PARENTS = re.compile(r"\bdear (?:[\w/]+ ){0,3}(?:parent|famil|guardian)|[的位]家[长長]", re.I)


def is_bulk(mail: Mail) -> bool:
    """By its headers; or it is a firm's, sells, and says how to stop it."""
    if mail.is_bulk or _DECLARED.search(mail.subject):
        return True
    can_leave = not mail.parents and _LEAVING.search(mail.body[-OPENING_CHARACTERS:])
    return bool(can_leave) and sounds_bulk(mail)


def sounds_bulk(mail: Mail) -> bool:
    return kind_of(mail.sender) == "organisation" and bool(
        _SELLS.search(f"{mail.subject}\n{_opening(mail.body)}")
        or _PERIODICAL.search(f"{mail.sender.name} {mail.subject}")
    )


def is_held(tx: Tx, code: str) -> bool:
    """Whether an item of the user's that is known to be no advert has this code."""
    is_judged = or_(Event.kind != "mail", col(Event.id).in_(select(Envelope.id)))
    holders = holding(tx, code)[-1000:]
    query = select(Event.id).where(col(Event.id).in_(holders), ~col(Event.is_advert), is_judged)
    return bool(holders and tx.exec(query.limit(1)).first())


def judge(
    sender: Party, subject: str, body: str, is_acquainted: bool, held: Callable[[str], bool]
) -> Verdict:
    """For a bulk mail. The surest sign decides."""
    if _DECLARED.search(subject):
        return "advert"
    opening = _opening(body)
    whole, subject_sells = f"{subject}\n{opening}", bool(_SELLS.search(subject))
    sells = subject_sells or bool(_SELLS.search(opening) or _SALES_DESK.match(sender.address))
    is_periodical = bool(_PERIODICAL.search(f"{sender.name} {subject}"))
    # "Your first order: WELCOME10" is a coupon.
    if any(not sells or each["label"] or each["label_zh"] for each in _REFERENCE.finditer(whole)):
        return "notice"
    if not subject_sells and (_NEWS.search(subject) or _ABOUT.search(subject)):
        if not sells:
            return "notice"
        # "Upgrade your plan", above a discount, is a pitch.
        if _NEWS.search(subject) or subject.lower().startswith(("your", "您", "你")):
            return "circular"
    is_school = _SCHOOL.search(str(sender)) and (
        is_acquainted or not sells or _PARENTS.search(whole)
    )
    if is_school or (_TO_PARENTS.search(opening) and (is_acquainted or not sells)):
        return "circular"
    for news in _NEWS.finditer(opening):
        is_mine = re.search("your?|[您你]", opening[max(news.start() - 20, 0) : news.end()], re.I)
        if not _SELLS.search(news[0]) and (is_mine or not (sells or is_periodical)):
            return "circular"
    if not (subject_sells or is_periodical) and _gives_particulars(f"{subject}\n{_lead(opening)}"):
        return "circular"
    if sells or is_periodical:
        # A membership number heads every advert, so here only the subject's codes count.
        return "circular" if any(map(held, _codes(subject))) else "advert"
    is_near = (
        is_acquainted or _ABOUT.search(opening[:LEAD_CHARACTERS]) or any(map(held, _codes(whole)))
    )
    return "circular" if is_near else "advert"


def _lead(opening: str) -> str:
    """What it says before the first sentence that sells."""
    if not (pitch := _SELLS.search(opening)):
        return opening[:LEAD_CHARACTERS]
    ends = (each.end() for each in _SENTENCE_END.finditer(opening, 0, pitch.start()))
    return opening[: min(max(ends, default=0), LEAD_CHARACTERS)]


def _gives_particulars(lead: str) -> bool:
    """Whatever its words, a notice opens with a time, an amount or a code, and an advert sells."""
    when = _WHEN.search(lead)
    signs = [when, _AMOUNT.search(lead), _codes(lead), _PENDING.search(lead)]
    return sum(map(bool, signs)) >= 2 or bool(when and _READER.search(lead))


def _opening(body: str) -> str:
    return _URL.sub("", body[: 20 * OPENING_CHARACTERS])[:OPENING_CHARACTERS]


def _codes(text: str) -> list[str]:
    return list(dict.fromkeys(_ANY_CODE.findall(_NO_REFERENCE.sub("", text))))[:MAX_REFERENCES]
