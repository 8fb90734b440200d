"""Tells people from organisations and robots, by their names and addresses."""

import re

from lifeloom.services.people.models import Kind, Party

_ROBOT = re.compile(
    r"no[._-]?reply|do[._-]?not[._-]?reply|mailer[._-]?daemon|postmaster|bounce|notif[yi]"
    r"|^(?:auto(?:mated|mail|confirm)?|alerts?|robot|bot|system|mailer)(?![a-z])"
)
_DESK = re.compile(
    r"(?:^|[._-])(?:accounts?|admin|admissions|appointments?|billing|bookings?|care|claims|contact"
    r"|customer\w*|deals|enquiries|events|feedback|front(?:desk)?|hello|help(?:desk)?|hi|hr|info"
    r"|invoices?|kefu|mail|marketing|members?|news(?:letters?)?|offers|office|orders?|payments?"
    r"|receipts?|reception|reservations?|sales|security|services?|shipping|shop|statements?|store"
    r"|support|team|tickets?|updates?|welcome|\d{3,5})(?:$|[._-])"
)
_FIRM = re.compile(
    r"\b(?:academy|agency|airlines?|airways|bank|cent(?:re|er)|clinic|club|college|company|corp"
    r"|council|dental|department|gmbh|group|hospital|hotel|inc|insurance|llc|llp|ltd|marathon"
    r"|office|plc|school|services?|store|support|team|university)\b|\.com\b"
    r"|(?:公司|银行|銀行|中心|学校|學校|小学|中学|大学|幼儿园|医院|酒店|航空|保险|物业|客服|团队|商城)$",
    re.I,
)
# Anyone can have an address at these, so they say nothing of whom one works for.
_PUBLIC = re.compile(
    r"(?:gmail|googlemail|outlook|hotmail|live|msn|yahoo|icloud|me|aol|gmx|proton(?:mail)?"
    r"|fastmail|qq|foxmail|163|126|139|sina|sohu)(?:\.[a-z]{2,3}){1,2}"
)


def is_robot(party: Party) -> bool:
    """No one reads what is sent to it."""
    return bool(_ROBOT.search(party.key.partition("@")[0]))


def kind_of(party: Party) -> Kind:
    local, words = party.key.partition("@")[0], re.findall(r"[^\W\d_]{3,}", party.name.lower())
    if is_robot(party):
        return "organisation"
    sites = set(party.domain.split(".")[:-1])
    if any(word in local and word not in sites and not _DESK.match(word) for word in words):
        return "person"
    is_named_after_site = bool(sites & {*words, "".join(words)}) and not (
        len(words) > 1 and local[:1] == words[0][0] and len(local) > 1  # tb@becker.example
    )
    is_desk = _DESK.search(local) and not is_public(party.domain)
    return (
        "organisation" if is_desk or is_named_after_site or _FIRM.search(party.name) else "person"
    )


def is_public(domain: str) -> bool:
    return bool(_PUBLIC.fullmatch(domain))


def home_of(domain: str) -> str:
    """The organisation's own domain: school.org.uk for mail.school.org.uk."""
    parts = domain.split(".")
    is_national = len(parts) > 2 and len(parts[-1]) == 2 and len(parts[-2]) <= 3
    return ".".join(parts[-3 if is_national else -2 :])
