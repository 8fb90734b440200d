"""How English says that an amount has moved: a past verb bound to it, or a terse heading."""

import re

from lifeloom.features.ledger.sighting import Direction
from lifeloom.features.ledger.texts.grammar import Claim, Grammar, Role, any_of
from lifeloom.features.ledger.texts.outline import Outline

_LINKS = r"(?:[^\w¤◊,;]|\b(?:is|of|now|was|at|amt|amount|to|set|currently|stands|your|the|a)\b)*$"
_STANDING_BEFORE = any_of(
    r"(?:bal(?:ance)?|\b(?:limit|lmt|lim|cap|ceiling|allowance|threshold|budget|goal|avl|avbl"
    r"|avlbl|spendable|alert (?:amount|level)"
    r"|avail(?:able)?(?: credit| funds| to spend)?|outstanding|owe|owing|due|payable|saved?|up ?to"
    r"|over|above|below|under|exceed(?:s|ing|ed)?|(?:more|greater|less) than|at least"
    r"|min(?:imum)?(?: payment)?"
    r"|max(?:imum)?|set (?:at|to)|credit line|win|earn|get|remaining|spent today|within the day"
    r"|total (?:spen[dt]\w*))\b)" + _LINKS,
    r"\b(?:bal(?:ance)?|limit)(?: (?:has|in|on|for|as|after|was)\b|:)(?:(?!debited|credited|spent"
    r"|paid)[^;¤])"
    r"{0,70}(?:\bis|[:-]|\bto|\bfrom)(?: now)? ?$",
)
_STANDING_AFTER = re.compile(
    r" ?(?:(?:avail\w* )?bal(?:ance)?\b(?![: ]*(?:is )?¤)|off\b|or (?:more|above|less)|and above"
    r"|(?:\w+ )?(?:limit|threshold|alert)\b(?![: ]*(?:is )?¤)|of your|voucher|coupon|discount"
    r"|remaining"
    r"|left\b(?! your)|(?:of your .{0,20})?(?:arranged )?overdraft(?! fee)|/mo|per \w+|a month"
    r"|spent today|(?:amount )?(?:in|set in) your alert)"
)
_EXTRA = re.compile(
    r"(?:\b(?:approx\w*|equivalent|about|cost|commission|levy|vat|tax|gst|tip|duty"
    r"|fees?(?: charged| paid)?)|(?:^|[,(\n] ?|incl\w* |plus |and |with (?:a )?|service )charges?"
    rf"|(?<=¤) ?[(/]){_LINKS}"
)
_EXTRA_AFTER = re.compile(r" (?:\w+ )?(?:fee|tip|tax|cashback)\b")

_OUT = r"debited|spent|charged|deducted|withdrawn|withdrew|levied|purchased|bought|billed|swiped|dr"
_IN = r"credited|deposited|lodged|received|refunded|reversed|cr(?! card| ?li?mi?t)"
_EITHER = (
    r"paid|transferred|transfered|moved|added|loaded|topped up|repaid|taken|left|got"
    r"|sent(?! you (?:an?|the) (?!payment|transfer|refund|¤))"
)
# These only say that what a noun names is done.
_DONE = (
    r"made|posted|processed|completed?|approved|authori[sz]ed|successful(?:ly)?|confirmed|done"
    r"|used|using|applied|placed|occurred|cleared|arrived|landed|issued|settled|executed|recorded"
    r"|performed|collected|assessed|reserved for|(?:went|gone) (?:through|out)|hit|came out"
    r"|thanks?(?: you)? for(?= your)"
)
_VERB = re.compile(rf"\b(?:(?P<out>{_OUT})|(?P<in>{_IN})|(?P<either>{_EITHER}))\b")
_IS_DONE = re.compile(rf"\b(?:{_DONE})\b")
_NOUN = re.compile(
    r"\b(?:(?P<in>deposit|refund|reversal|salary|payroll|paycheck|cashback|dividend|incoming"
    r"|inward|cash.?in"
    r"|money in|credit(?! (?:\w+ )?(?:card|limit|line|score))|interest(?! charge))"
    r"|(?P<out>purchase|purch|pur|pos|withdrawal|wdl|charge|chrg|fee|outgoing|outward|cash.?out"
    r"|money out|standing order|debit(?! (?:\w+ )?card)|spend|recharge|cash advance"
    r"|(?<=#)withdraw|(?<=# )withdraw"
    r"|che(?:ck|que)(?= #.*cleared your))"
    r"|(?P<either>payment|pymt|pmt|transaction|txn|trxn|trx|transfer|trf|tfr|top.?up|ach|autopay"
    r"|repayment|emi|authori[sz]ation|used|using))\b"
)
_CHAIN = 3  # words that may stand between a verb and the amount after it, besides a template's
# Words that say nothing of whether money moved. A text with no verb may have no others.
_NEUTRAL = """
    a an the your you ur we our us it its this that of for on at in into to from with by via and as
    is was were has have had been ve s just now new there dear customer cardmember member hi hello
    thank thanks alert alerts notice notification advice update info card cards credit debit bank
    account acct acc ac c no number num ending ends end x xx xxx xxxx visa mastercard amex mada
    wallet checking savings current cheq chq consumer business online internet mobile international
    foreign domestic local contactless tap pay apple google samsung atm cash pos upi imps neft rtgs
    ach eft sepa fps paynow paylah osko payid direct instant bill recurring monthly annual automatic
    auto wire fund funds money amount amt total value type date dated time ref refno reference id
    code desc des description details merchant name location country avl avbl avail available bal
    balance limit lmt today am pm et ist sgt pending large single present above over more than
    exceeds exceeded set threshold which greater chosen e commerce ecom web service maintenance
    overdraft late fees charges vat incl including tip through thru towards settings setting level
    preference preferences selected specified using questions visit tran trans holder primary
    supplementary virtual physical prepaid store swipe chip person fast faster payments standing sum
    equivalent wef dt initiated not external internal reserved or hold order airtime sms inr usd sar
    aed channel mode status success help view see app out up re requested notifying inform informed
    let letting know
"""
_TEMPLATE_WORDS = frozenset(_NEUTRAL.split())
_KNOWN = re.compile(re.sub(r"\?P<\w+>", "?:", f"{_VERB.pattern}|{_DONE}|{_NOUN.pattern}"))
_BARE = re.compile(r" (?:(?:at|@|from) ?◊|with [\w ]*[#◊])")
_PREDICATE = re.compile(
    r"\b(?:is|are|was|were|has|have|had)(?: (?:been|now|just|also|\w+ly))*+ (went \w+|gone \w+|\w+)"
)
_HARMLESS = re.compile(
    r"(?:above|over|more|greater|exceeded|in|available|an?|earned|your)\b|pending on your .*card"
)
_A_DAY = re.compile(r"\b(?:today|yesterday|you've|have)\b")
_SIGNATURE = re.compile(r"^[^¤]{0,40}(?:[:.!]|:-\)) |-[a-z ]{2,20}$")
_SMALL_PRINT = re.compile(
    r"\b(?:(?:trxn\W+|txn )?not (?:you|u|yours|done by|made by|initiated by|recogni)|wasn't you"
    r"|if (?:not|this|it|you (?:did|do|have ?n|haven)|u |unauth)|don't recogni|call\b|sms block"
    r"|to (?:dispute|report|block)|for (?:dispute|help|quer|enquir|assist)|never share|do not share"
    r"|to receive your|reply stop|text stop|stop to)[^¤]*?(?=\.\s|$)"
)
# Closed classes: what makes a statement one about the future, a wish, a condition or a question.
_UNREAL = any_of(
    r"\b(?:will|would|shall|may|might|can|could|should|must|to be|be|being|going|about to|if|when"
    r"|whenever|once|unless|until|every|each|any|did|need|needs|want|wants|please|pls|kindly)\b",
    r"'ll\b|\b(?:upcoming|reminder|eligible|pre.?(?:approved|qualified)|congrat\w*|chance|next)\b",
    r"(?:^|: |- )\W*(?:get|earn|enjoy|spend|save|win|claim|apply|buy|shop|refer|grab|send|unlock"
    r"|convert|avail|switch|make|use|add|receive|approve|confirm|split|borrow|open|join"
    r"|(?:pay|deposit|transfer|recharge|top up)(?= (?:¤|your|now|just)(?! (?:to|from) #)))\b"
    r"(?! money| alert| bal)",
)
_NOT_YET = any_of(
    r"\b(?:due(?! to)|overdue|scheduled(?! \w+ (?:of|for) ¤.*\b(?:was|has been) (?!sched))"
    r"|tomorrow|(?:goes|going|go|comes?) out|unpaid|set up|renews|(?<!'s |as )request(?:s|ed|ing)?"
    r"|invoice for|on (?:its|the) way"
    r"|(?:mandate|instruction|order|autopay)\b.{0,60}\b(?:created|registered|amended|changed))\b",
    r"\b(?:statement|bill)\b.{0,60}\b(?:ready|generated|available(?! bal| lim))",
)
_CONDITION = re.compile(
    r"\b(?:if|when|once|after you|unless|until|upon|on your (?:first|next))\b|\?"
)
_TOTAL = any_of(
    r"\b(?:this|last|past|per) (?:# )?(?:week|month|year|quarter|days|cycle|period|weekend)",
    r"\b(?:so far|across|in total|altogether|to date|summary|recap|average|totall?ing|a total of"
    r"|since)\b",
    r"# (?:\w+ )?(?:purchases|transactions|payments)|\bin (?:january|february|march|april|may|june"
    r"|july|august|september|october|november|december)\b|\btotal (?:\w+ )?(?:debits|credits)",
)
_FAILED = any_of(
    r"\b(?:declined?|unsuccessful|insufficient|denied|rejected|refused|fail(?:ed|ure|s)"
    r"|cancell?ed|voided|timed out)\b",
    r"(?:\bnot|n't|\bunable to) (?:be(?:en)? |yet )*(?:go|gone|success|process|complet|approv|charg"
    r"|debit|credit|collect|pa[yi]|sen[dt]|ma[kd]e|take|enough|have enough|authori[sz]ed\b(?! by))",
)
_DOUBT = any_of(
    r"\b(?:not(?! present)|no (?:money|funds|charge|payment)|never|returned|bounced|dishono\w+"
    r"|blocked|stopped|awaiting|attempt\w*|tried|trying|expected|initiated(?<!refund initiated)"
    r"|processing|in progress|review|disputed?|submitted|converted|under \w+|first (?:payment"
    r"|debit|instal\w+)|incorrectly"
    r"|twice|test|last|previous|lodged(?! (?:in)?to))\b|n't\b"
)
_CHECK = any_of(
    r"\b(?:did|do) you (?:just )?(?:make|attempt|try|authori[sz]e|use|spend)\b|\b(?:was|is) "
    r"(?:this|it|that) you|\b(?:reply|text|respond) \W?(?:yes|y|#)\b|suspicious|unusual|flagged",
    r"\b(?:to|please|pls) (?:approve|confirm|authori[sz]e|verify|accept|claim|complete|release)\b",
    r"\b(?:approve|accept) (?:it|this|in|the|or)\b|(?:needs?|pending|awaiting) (?:your )?approval",
    r"\b(?:otp|code|passcode|password|pin)\b(?: is|:)? #|# is (?:your|the)\b|\b(?:enter|use) #",
    r"^(?:[^¤]*: )?# (?:for|to|is)\b|^[^¤]*\bis # (?:for|to)\b",
)
_HOLD = re.compile(
    r"(?<!charge or )(?<!chrg or )\bhold\b|\bheld\b|\breserved\b(?! for purchase)"
    r"|\bpre.?auth(?!ori[sz]ed (?:debit|withdrawal|bill))"
    r"|\btemporar\w+ (?:authori|charge|block)|\bauthori[sz]ation\b(?! or | code| no|:? #)"
)
_RELEASED = re.compile(r"\b(?:releas|remov|lift|revers|cancel|expir|dropp|void)(?:ed|led|al)\b")
CAME_BACK = re.compile(
    r"\b(?:refund(?:ed)?|revers(?:ed|al)|credited back|chargeback|merchant credit)\b"
)
_PAID_TO_USER = re.compile(r"\b(?:sent|paid|transferred) (?:¤ to )?you\b")
_TO_USER = any_of(
    r"\bto you\b|\bpaid in(?:to)?\b|\bgot (?:paid|¤)",
    r"\b(?:to|into|in) (?:your|ur)\b|\binto\b|\bpaid to (?:cheq|savings|current) a/c",
)
_BY_USER = any_of(
    r"\bfrom (?:your|ur)\b|\bfrom:? (?:[\w◊-]+ ){0,4}(?:a/c|acc?t?|account|checking|card|wallet)\b",
    r"\byou(?:'ve| have)? (?:just |successfully )*(?:paid|sent|made|transferred|moved|repaid)\b",
    r"\byour (?:\S+ ){0,3}(?:payment|transfer)\b|\bleft your|\bout of your",
)
_THEIRS = re.compile(
    r"(?:credited|deposited) (?:in)?to (?:the )?(?:beneficiary|recipient|payee|◊)|received by"
    r"|(?:◊|beneficiary|recipient)(?:'s \w+)? (?:has |was |been )*(?:received|credited)\b(?! to y)"
)
_OWN_PAYMENT = re.compile(
    r"\b(?:your|for the) (?:\S+ ){0,3}(?:payment|pymt)\b|\bpayment\b.{0,70}(?:\bthank|towards"
    r"|\b(?:for|on) your)|\bwe(?:'ve| have)? received (?:a |the )?payment"
)


def _role(before: str, after: str) -> Role:
    before = before[-90:]
    if _STANDING_BEFORE.search(before) or _STANDING_AFTER.match(after):
        return "standing"
    return "extra" if _EXTRA.search(before) or _EXTRA_AFTER.match(after) else "open"


def _claim(before: str, after: str, sign: str, whole: Outline) -> Claim:
    after, outline = _SMALL_PRINT.sub("", after), _SMALL_PRINT.sub("", whole.words)
    said = f"{before}¤{after}"
    verb, noun = _bound_verb(before, after), _bound_noun(before, after, whole.capitalised)
    done = _IS_DONE.search(said)
    # What follows a finished statement, such as "and will show in two days", does not undo it.
    end = verb or done
    stated = said[: max(end.end(), len(before))] if end else said
    is_back = CAME_BACK.search(said) is not None
    direction = "in" if is_back else _direction(said, verb, noun, sign)
    is_total = _TOTAL.search(said) and not re.search(r"interest|fee|salary|rent", said)
    if _UNREAL.search(stated) or _NOT_YET.search(said) or is_total:
        is_mixed = verb and re.search(r"\b(?:was|been|have|'ve)\b", stated) and not is_total
        is_mixed = is_mixed and not re.search(r"\b(?:will|would|if|when)\b|'ll", stated)
        return Claim("unclear" if is_mixed else "notice", direction, said, is_doubted=True)
    if _HOLD.search(said) and direction != "in" and not _FAILED.search(said) and not is_back:
        if _RELEASED.search(said):
            return Claim("released", "out", said)
        return Claim("unclear" if verb and verb["out"] else "held", "out", said)
    if _HOLD.search(said) and _RELEASED.search(said):
        return Claim("released", "out", said)
    if _FAILED.search(outline) and not (is_back and verb and not _FAILED.search(stated[-25:])):
        if CAME_BACK.search(outline) and not _UNREAL.search(outline):  # in any sentence
            return Claim("unclear", "in", outline, is_doubted=True)
        is_plain = _FAILED.search(said) and not is_back and "you paid ¤" not in said
        return Claim("notice" if is_plain else "unclear", direction, said, is_doubted=True)
    if (
        _has_unknown_predicate(after)
        or _CHECK.search(outline)
        or _DOUBT.search(said)
        or _CONDITION.search(after)
    ):
        return Claim("unclear", direction, said, is_doubted=True)
    is_terse = not _unknown_words(_SIGNATURE.sub("", said), whole.capitalised)
    if verb:
        is_said = _is_finite(verb, said, stated, whole.capitalised)
    elif noun and done:
        is_said = _is_reported(done, said, stated, whole.capitalised)
    elif noun:
        is_said = _is_a_record(said, whole.capitalised)
    else:  # "£4.20 at Pret", "$6.25 with Visa ••4242"
        is_said = bool(sign or _BARE.match(after)) and not _unknown_words(_SIGNATURE.sub("", said))
    is_against = (sign, direction) == ("+", "out") or _HOLD.search(outline) is not None
    is_moved = is_said and direction and not is_against
    return Claim("moved" if is_moved else "unclear", direction, said, is_terse=is_terse)


def _is_finite(verb: re.Match[str], said: str, stated: str, capitalised: frozenset[str]) -> bool:
    """Whether the verb tells of one occasion, in a sentence that is mostly a template's."""
    if _unknown_words(_SIGNATURE.sub("", stated), capitalised) > _CHAIN:
        return False
    if _has_unknown_verb(_SIGNATURE.sub("", stated), capitalised):
        return False
    if re.search(r"\b(?:is|are|gets?) (?:\w+ly )?$", said[: verb.start()]):  # may state a rule
        return "#" in said and not re.search(r"\bfees?\b.*\b(?:is|are) |\bare ", stated)
    is_a_sum = verb[0] == "spent" and "◊" not in said
    return not (is_a_sum and (_unknown_words(said, capitalised) or _A_DAY.search(said)))


def _is_reported(done: re.Match[str], said: str, stated: str, capitalised: frozenset[str]) -> bool:
    """Whether "made" or "successful" is said of the noun, and no other verb is."""
    rest = re.split(r" (?:and|&|for) |[,;]", said[done.end() :])[0]
    if _has_unknown_verb(f"{stated} {rest}", capitalised):
        return False
    return _unknown_words(_SIGNATURE.sub("", stated), capitalised) < _CHAIN


def _has_unknown_verb(words: str, names: frozenset[str]) -> bool:
    return _unknown_words(" ".join(re.findall(r"\b[a-z]{3,}ed\b", words)), names) > 0


def _has_unknown_predicate(after: str) -> bool:
    """As in "¤ at ◊ was intercepted": whatever is said of the amount must be a known thing."""
    found = _PREDICATE.search(after)
    return bool(
        found and not _KNOWN.fullmatch(found[1]) and not _HARMLESS.match(after, found.start(1))
    )


def _is_a_record(said: str, capitalised: frozenset[str]) -> bool:
    """With no verb, each word must be a template's, and a party or an account must be named."""
    said = _SIGNATURE.sub("", said)
    said = re.sub(r"(?<=#) \S*/\S*", "", said)  # a reference, such as "upi/p2m/#/shop"
    last_words = re.split("[#◊¤]", said)[-1]
    is_particular = "◊" in said or "#" in said
    return is_particular and not (_unknown_words(said, capitalised) or _unknown_words(last_words))


def is_heading(title: str) -> bool:
    """Whether a title speaks of the payment, as "Refund received" and "Card declined" do."""
    words = title.lower()
    is_warning = any(each.search(words) for each in (_FAILED, _NOT_YET, _HOLD))
    is_warning = is_warning or words.startswith(("upcoming", "reminder"))
    return title.isascii() and (not _unknown_words(words) or (is_warning and not title.isupper()))


def _unknown_words(words: str, names: frozenset[str] = frozenset()) -> int:
    return sum(
        each not in _TEMPLATE_WORDS and each not in names and not _KNOWN.fullmatch(each)
        for each in re.findall("[a-z]+", words)
    )


def _bound_verb(before: str, after: str) -> re.Match[str] | None:
    """The first past verb that has this amount as its object or its subject."""
    for verb in _VERB.finditer(f"{before}¤{after}"):
        if verb.end() <= len(before):
            between = before[verb.end() :]
            if "¤" not in between and _unknown_words(between) < _CHAIN:
                return verb
        elif "¤" not in re.sub(r"\([^)]*\)", "", after[: verb.start() - len(before)]):
            return verb
    return None


def _bound_noun(before: str, after: str, names: frozenset[str]) -> re.Match[str] | None:
    """The noun that this amount measures: "a purchase of ¤", "a ¤ purchase"."""
    nouns = [
        noun
        for noun in _NOUN.finditer(f"{before}¤{after}")
        if (
            _unknown_words(between := before[noun.end() :]) <= 2 * ("#" in between)
            if noun.end() <= len(before)
            else not _unknown_words(between := after[: noun.start() - len(before) - 1], names)
        )
        and "¤" not in between
    ]
    return next((noun for noun in nouns if not noun["either"]), nouns[0] if nouns else None)


def _direction(
    said: str, verb: re.Match[str] | None, noun: re.Match[str] | None, sign: str
) -> Direction | None:
    if verb and verb["out"]:
        return "out"
    if verb and verb["in"]:
        is_acknowledged = _OWN_PAYMENT.search(said) and "from ◊" not in said
        if _THEIRS.search(said) or (is_acknowledged and verb[0] == "received"):
            return "out"
        is_bare = re.search("payment|bill", said) and not re.search(r"from|\b(?:in|to)\b|you", said)
        return None if is_bare and verb[0] == "received" else "in"
    if noun and not noun["either"] and not (verb and noun["in"] and "to ◊" in said):
        return "in" if noun["in"] else "out"
    if re.search("arrived|landed", said) and "to ◊" not in said and "your bank" not in said:
        return "in"
    if _BY_USER.search(said):
        return None if "from ◊" in said and "to ◊" not in said and "your" in said else "out"
    said = re.sub(r"(?<=account) at ◊", "", said)  # which names a bank, and no shop
    if _PAID_TO_USER.search(said) or (_TO_USER.search(said) and not re.search("(?:at|to) ◊", said)):
        is_spent = noun and re.match("tr?a?n?s?action|t\\w*xn?|us", noun[0]) and not verb
        return None if is_spent and sign != "+" else "in"
    if sign:
        return "in" if sign == "+" else "out"
    if re.search(r"(?:\bat|@|\bto|towards|merchant|paid|sent):? ?◊|transferred to", said):
        return "out"
    if re.search(r"from:? ◊", said):
        return None if noun or verb else "in"
    is_paid = verb and verb[0] in ("paid", "sent", "taken")
    return "out" if is_paid or re.search(r"card|visa|amex|with ◊|(?:for|on) ◊", said) else None


_SENTENCE_END = re.compile(r"[.!](?:\s|$|(?=[a-z]{3}))|(?<=\?)\s|\n(?=you(?:'ve| have) spent)")
ENGLISH = Grammar(_SENTENCE_END, _role, _claim)
