"""The keyed hashes by which facts are recognised as the same, as rivals, or as deleted.

The hashes of what the user deleted are buried, so that it is not learnt again. They hold no text.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from lifeloom.core.app import Tx
from lifeloom.services.events.models import Event
from lifeloom.services.memory import wording
from lifeloom.services.memory.candidates import Candidate, Filing
from lifeloom.services.memory.models import Memory

# A subject has one of each at a time. Any other attribute may have many values.
_SINGLE_VALUED = {
    "employer": "company|workplace|works? (at|for)|employment|雇主|公司|(工作)?单位",
    "job": "job title|occupation|profession|position|职业|职位",
    "address": "home address|(家庭)?[住地]址",
    "city": "home|residence|(home )?city|city of residence|location|lives? in|居住地|城市",
    "phone": "(tele|mobile |cell )?phone( number)?|mobile( number)?|(电话|手机)号?码?",
    "email": "e ?mail( address)?|(电子)?邮箱",
    "name": "full name|姓名|名字",
    "birthday": "birth ?date|date of birth|生日|出生日期",
    "partner": "spouse|wife|husband|girlfriend|boyfriend|配偶|伴侣",
    "manager": "boss|上司|领导",
    "school": "学校",
    "age": "年龄",
    "height": "身高",
    "weight": "体重",
    "salary": "工资|月薪",
    "rent": "房租",
    "gym": "健身房",
    "marital status": "婚姻状况",
    "blood type": "血型",
    "shoe size": "鞋码",
    "passport number": "护照号码?",
    "licence plate": "license plate|车牌号?",
    "wifi password": "wi fi password|wifi密码",
    "time zone": "timezone|时区",
}
_SELF = re.compile(r"|self|myself|自己|本人")

type Labels = Sequence[int | None]


@dataclass(frozen=True)
class Keys:
    subject_label: int
    value_label: int | None
    wording: int  # equal for sentences that differ only in filler
    claim: int | None  # equal for the same subject, attribute and value, however worded
    slot: int | None  # equal for rival values of a single-valued attribute


def keys_of(tx: Tx, fact: Candidate, filing: Filing) -> Keys:
    """A profile's memories repeat, rival and bury only each other."""
    own = _plain_keys(tx, fact)
    if filing.profile_id is None:
        return own
    subject = profile_subject(tx, filing.profile_id)
    if filing.kind:
        return Keys(subject, own.value_label, filed_wording(tx, filing, fact.content), None, None)
    claim, slot = (label and _within(tx, filing, label) for label in (own.claim, own.slot))
    return Keys(subject, own.value_label, _within(tx, filing, own.wording), claim, slot)


def filed_wording(tx: Tx, filed: Filing | Memory, content: str) -> int:
    """Two things to avoid are one only if they are spelt alike."""
    if filed.kind == "fear":
        return _within(tx, filed, tx.label("memory wording", wording.fold(content)))
    return _within(tx, filed, wording_of(tx, content))


def _within(tx: Tx, filed: Filing | Memory, label: int) -> int:
    if filed.profile_id is None:
        return label
    return tx.label("memory of a profile", f"{filed.profile_id} {filed.kind} {label}")


def profile_subject(tx: Tx, profile_id: UUID) -> int:
    return tx.label("memory profile", str(profile_id))


def subject_label(tx: Tx, subject: str) -> int:
    return tx.label("memory subject", subject_key(subject))


def _plain_keys(tx: Tx, fact: Candidate) -> Keys:
    subject, (attribute, is_single) = subject_key(fact.subject), _attribute(fact.attribute)
    value = " ".join(wording.gist(fact.value)) if fact.value else None
    slot = slot_of(tx, fact, fact.subject)
    details = [] if is_single else [wording.particulars(fact.content), fact.date]
    claim = repr([subject, attribute, value, wording.is_negated(fact.content), details])
    return Keys(
        subject_label(tx, fact.subject),
        tx.label("memory value", value) if value else None,
        wording_of(tx, fact.content + (f" {fact.date}" if fact.short_term and fact.date else "")),
        tx.label("memory claim", claim) if attribute and value else None,
        slot if _is_about(fact.content, fact.subject) else None,
    )


def wording_of(tx: Tx, content: str) -> int:
    return tx.label("memory wording", repr([wording.gist(content), wording.is_negated(content)]))


def slot_of(tx: Tx, fact: Candidate, subject: str) -> int | None:
    """A passing state, such as a stay in another city, takes no slot and so retires nothing."""
    attribute, is_single = _attribute(fact.attribute)
    if not is_single or fact.short_term:
        return None
    return tx.label("memory slot", f"{subject_key(subject)}\0{attribute}")


def origin_of(tx: Tx, event: Event) -> int:
    return tx.label("memory origin", event.identity.hex())


def quote_label(tx: Tx, origin: int, quote: str) -> int:
    return tx.label("memory quote", f"{origin} {wording.fold(quote)}")


def subject_key(subject: str) -> str:
    """Empty for the user."""
    plain = wording.fold(wording.without_filler(subject))
    return "" if _SELF.fullmatch(plain) else wording.relative_of(plain) or plain


def _is_about(content: str, subject: str) -> bool:
    """A model cannot aim a fact at someone whom it does not mention."""
    key, plain = subject_key(subject), wording.fold(wording.without_filler(content))
    return key in plain or key in wording.particulars(content)


def _attribute(given: str) -> tuple[str, bool]:
    """Its usual name, and whether it is single-valued."""
    plain = " ".join(re.sub(r"[_-]|^current", " ", given.casefold()).split())
    for name, others in _SINGLE_VALUED.items():
        if re.fullmatch(f"{name}|{others}", plain):
            return name, True
    plain = plain.replace("favorite", "favourite")
    return " ".join(wording.gist(plain)), plain.startswith(("favourite ", "最喜欢"))


def bury(tx: Tx, labels: Labels) -> None:
    tx.sql(
        "INSERT INTO memory_tombstones SELECT %s, unnest(%s::bigint[]) ON CONFLICT DO NOTHING",
        *(tx.user_id, _given(labels)),
    )


def lift(tx: Tx, labels: Labels) -> None:
    tx.sql("DELETE FROM memory_tombstones WHERE label = ANY(%s::bigint[])", _given(labels))


def any_buried(tx: Tx, labels: Labels) -> bool:
    query = "SELECT EXISTS (SELECT FROM memory_tombstones WHERE label = ANY(%s::bigint[]))"
    return bool(tx.sql(query, _given(labels)).scalar_one())


def _given(labels: Labels) -> list[int]:
    return [label for label in labels if label is not None]
