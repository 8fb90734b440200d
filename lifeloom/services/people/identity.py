"""The user's own name and addresses: what they said, and else what their mail shows."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from email.utils import parseaddr
from typing import ClassVar
from uuid import UUID

from pydantic import Field
from sqlmodel import col, or_, select

from lifeloom.core.accounts import preferences
from lifeloom.core.accounts.preferences import Preferences
from lifeloom.core.app import Tx
from lifeloom.services.events.models import Event
from lifeloom.services.people.correspondents import label_of, settle_later
from lifeloom.services.people.models import Appearance, Correspondent, Party
from lifeloom.services.remote.smtp import ADDRESS, Address, Mailer

INTRODUCED = 4  # addresses
WITNESSES = 2  # mails, or senders: one may be a forgery
FURTHER_MAILS = 3  # that none of the user's known addresses accounts for
NAME_MAILS = 200
_NAME = re.compile(r"[^\W\d_]{1,20}(?:[ ,.'’·-]{1,2}[^\W\d_]{1,20}){0,3}\.?")

# One pass and no join: during an import the planner takes the table for empty, and would loop.
_CASTS = """
    SELECT ids, roles, count(*) FROM (
        SELECT array_agg(correspondent_id) AS ids, array_agg(role) AS roles
        FROM appearances GROUP BY event_id
    ) mail GROUP BY 1, 2
"""


class Corrections(Preferences):
    group: ClassVar[str] = "identity"

    name: str = Field(default="", max_length=100, pattern=r"^[^\x00-\x1f<>]*$")
    addresses: list[Address] = Field(default=[])
    not_mine: list[str] = Field(default=[])


@dataclass(frozen=True)
class Identity:
    name: str
    addresses: list[str]

    @property
    def keys(self) -> set[str]:
        return {Party("", address).key for address in self.addresses}


def identity_of(tx: Tx) -> Identity:
    said = preferences.load(tx, Corrections)
    name, sender = parseaddr(preferences.load(tx, Mailer).sender)
    own = select(Correspondent.name, Correspondent.address).where(col(Correspondent.is_own))
    shown = tx.exec(own.order_by(col(Correspondent.id))).all()
    addresses: dict[str, str] = {}
    for address in (*said.addresses, sender, *(address for _, address in shown)):
        if ADDRESS.fullmatch(address) and (key := Party("", address).key) not in said.not_mine:
            addresses.setdefault(key, address.lower())
    # A sender's name is often the program's.
    names = (
        said.name,
        *(name for name, _ in shown),
        name if "lifeloom" not in name.lower() else "",
    )
    return Identity(next(filter(None, names), ""), list(addresses.values()))


def introduction(tx: Tx) -> str:
    """One line for a model, which changes only when the facts do. Empty if nothing is known."""
    me = identity_of(tx)
    first, *others = me.addresses[:INTRODUCED] or [""]
    also = f", also {', '.join(others)}" if others else ""
    return f"The user is {Party(me.name, first)}{also}." if me.name or first else ""


def correct(tx: Tx, name: str | None, addresses: list[str] | None) -> None:
    """An address that is left out of the list is not learnt again."""
    preferences.lock(tx)
    changes: dict[str, object] = {} if name is None else {"name": name}
    if addresses is not None:
        before = {*identity_of(tx).keys, *preferences.load(tx, Corrections).not_mine}
        dropped = sorted(before - Identity("", addresses).keys)
        changes |= {"addresses": addresses, "not_mine": dropped}
    preferences.change(tx, Corrections, changes)
    settle_later(tx)


def learn(tx: Tx) -> None:
    """Marks the correspondents who are the user."""
    own = _own_ids(tx)
    concerned = or_(col(Correspondent.is_own), col(Correspondent.id).in_(own))
    for row in tx.exec(select(Correspondent).where(concerned)).all():
        if row.is_own != (row.id in own):
            row.is_own, row.is_listed = row.id in own, False
        if row.is_own and row.name != (name := _usual_name(tx, row)):
            row.name = name


def _own_ids(tx: Tx) -> set[UUID]:
    def ids_of(addresses: list[str]) -> set[UUID]:
        labels = [label_of(tx, Party("", address)) for address in addresses]
        return set(tx.exec(select(Correspondent.id).where(col(Correspondent.label).in_(labels))))

    casts, said = tx.sql(_CASTS).all(), preferences.load(tx, Corrections)
    mails_as, senders = Counter[tuple[UUID, str]](), defaultdict[tuple[UUID, str], set[UUID]](set)
    for ids, roles, count in casts:
        parts = list(zip(ids, roles, strict=True))
        authors = {who for who, role in parts if role == "from"}
        for who, role in parts:
            mails_as[who, role] += count
            senders[who, role] |= authors - {who}
    own = ids_of([*said.addresses, preferences.load(tx, Mailer).address])
    for (who, role), count in mails_as.items():
        witnesses = {"own": WITNESSES, "sent": count, "delivered": len(senders[who, role])}
        if witnesses.get(role, 0) >= WITNESSES:
            own.add(who)
    total = sum(count for (_, role), count in mails_as.items() if role == "from")

    def owner(apart_from: set[UUID], enough: float) -> set[UUID]:
        """A mailbox's owner takes part in more of its mail than anyone else."""
        shares = Counter[UUID]()
        for ids, _, count in casts:
            if apart_from.isdisjoint(ids):
                shares.update(dict.fromkeys(ids, count))
        if not (commonest := shares.most_common(2)):
            return set()
        (who, mails), rival = commonest[0], commonest[1][1] if commonest[1:] else 0
        is_owner = mails > rival and mails >= enough and len(senders[who, "to"]) >= WITNESSES
        return {who} if is_owner else set()

    own |= owner(set(), total / 4)
    while further := owner(own, max(total / 4, FURTHER_MAILS)):
        own |= further
    return own - ids_of(said.not_mine)


def _usual_name(tx: Tx, row: Correspondent) -> str:
    """A model is told it as a fact, so it must look like a name, and several mails must agree."""
    ids = select(Appearance.event_id).where(
        Appearance.correspondent_id == row.id, col(Appearance.role).in_(["from", "to"])
    )
    some = ids.order_by(col(Appearance.role), col(Appearance.event_id)).limit(NAME_MAILS)
    key, written, addressed = Party("", row.address).key, Counter[str](), Counter[str]()
    query = select(Event.author, Event.recipients).where(col(Event.id).in_(some))
    for author, recipients in tx.exec(query.order_by(col(Event.id))):
        for votes, texts in ((written, [author or ""]), (addressed, recipients or [])):
            parties = map(Party.of, texts)
            votes.update({p.name for p in parties if p.key == key and _NAME.fullmatch(p.name)})
    agreed = [*written.most_common(1), *(written + addressed).most_common(1)]
    return next((name for name, count in agreed if count >= WITNESSES), "")
