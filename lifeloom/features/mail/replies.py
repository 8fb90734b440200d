"""Whom the user owes a reply, and who has not answered them. Worked out from the threads."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal, NamedTuple
from uuid import UUID

from sqlmodel import col, select, update

from lifeloom.core import clock
from lifeloom.core.app import Tx
from lifeloom.core.errors import InvalidError
from lifeloom.features.mail.asking import wants_a_letter
from lifeloom.features.mail.headers import ANSWER_PREFIX, Headers
from lifeloom.features.mail.models import TOPIC, Envelope
from lifeloom.services.events.models import Event
from lifeloom.services.people.identity import identity_of
from lifeloom.services.people.kinds import is_robot, kind_of
from lifeloom.services.people.models import Party

DAYS = 60
MAX_DAYS = 3650
Direction = Literal["owed", "awaited"]  # by the user


@dataclass(frozen=True)
class OpenReply:
    event_id: UUID  # the last mail that asks
    direction: Direction
    people: list[str]  # who asked, or who was asked
    cc: list[str]
    subject: str
    request: str  # the words that ask
    asked_at: datetime
    dismissed: bool


class _Mail(NamedTuple):
    id: UUID
    at: datetime
    is_dismissed: bool
    headers: Headers


class _Me(NamedTuple):
    name: str
    keys: set[str]

    def others(self, parties: Sequence[Party]) -> list[Party]:
        return [party for party in parties if party.key not in self.keys]


def open_replies(tx: Tx, days: int = DAYS, *, dismissed: bool = False) -> list[OpenReply]:
    """Newest first."""
    identity = identity_of(tx)
    me = _Me(identity.name, identity.keys)
    threads = _threads(tx, clock.now() - timedelta(days))
    found = [each for thread in threads for each in (*_owed(thread, me), *_awaited(thread, me))]
    found.sort(key=lambda each: (each.asked_at, each.event_id), reverse=True)
    return [each for each in found if each.dismissed == dismissed]


def set_dismissed(tx: Tx, event_id: UUID, is_dismissed: bool) -> bool:
    """For the thread of this mail, until it has a later one. Whether that changed anything."""
    threads = _threads(tx, tx.need(Event, event_id).occurred_at)
    if not (thread := next((t for t in threads if any(mail.id == event_id for mail in t)), None)):
        raise InvalidError(
            "No reply is open for that item. Choose a mail from the list of replies."
        )
    last = update(Envelope).where(col(Envelope.id) == thread[-1].id)
    tx.exec(last.values(is_dismissed=is_dismissed))
    tx.announce(TOPIC)
    return thread[-1].is_dismissed != is_dismissed


def _owed(thread: Sequence[_Mail], me: _Me) -> Iterator[OpenReply]:
    asking: dict[str, _Mail] = {}
    takes_part = any(mail.headers.sender.key in me.keys for mail in thread)
    for mail in thread:
        headers, sender = mail.headers, mail.headers.sender
        if sender.key in me.keys:  # passing it on to someone else is no answer
            answered = {party.key for party in (*headers.to, *headers.cc)}
            asking = {
                key: asked
                for key, asked in asking.items()
                if not answered & {key, *(party.key for party in asked.headers.reply_to)}
            }
        elif not headers.request:
            if headers.closes:
                asking.pop(sender.key, None)
        elif _asks_me(headers, me) and (
            takes_part
            or headers.answers
            or kind_of(sender) == "person"
            or wants_a_letter(headers.request)
        ):
            asking[sender.key] = mail
    for mail in asking.values():
        yield _open(mail, "owed", [mail.headers.sender], thread, me)


def _awaited(thread: Sequence[_Mail], me: _Me) -> Iterator[OpenReply]:
    asking: tuple[_Mail, list[Party]] | None = None
    for mail in thread:
        headers = mail.headers
        asked = [party for party in me.others(headers.to) if not is_robot(party)]
        if headers.sender.key not in me.keys or (headers.closes and not headers.request):
            asking = None
        elif headers.request and asked:
            asking = mail, asked
    if asking:
        yield _open(asking[0], "awaited", asking[1], thread, me)


def _asks_me(headers: Headers, me: _Me) -> bool:
    """Among several readers, the one whom it calls by name; or else those in To."""
    readers = [*headers.to, *headers.cc]
    if not (mine := [party for party in readers if party.key in me.keys]):
        return False
    for text in (headers.request, headers.greeting):
        if _calls(text, me.name) or _calls(text, mine[0].name):
            return True
        if any(_calls(text, party.name) for party in me.others(readers)):
            return False
    return any(party.key in me.keys for party in headers.to)


def _calls(text: str, name: str) -> bool:
    return any(
        re.search(
            rf"(?:^|@|[.!?,。，] ?|\b(?:hi|hello|hey|dear|and) ){re.escape(word)} ?[,，:：\n]"
            rf"|@{re.escape(word)}(?![a-z])",
            f"{text}\n",
            re.I | re.M,
        )
        for word in name.replace(",", " ").split()[:4]
    )


def _open(
    mail: _Mail, direction: Direction, people: Sequence[Party], thread: Sequence[_Mail], me: _Me
) -> OpenReply:
    headers = mail.headers
    copied = [party for party in me.others([*headers.to, *headers.cc]) if party not in people]
    return OpenReply(
        mail.id,
        direction,
        list(map(str, people)),
        list(map(str, copied)),
        headers.subject,
        headers.request,
        mail.at,
        thread[-1].is_dismissed,
    )


def _threads(tx: Tx, since: datetime) -> list[list[_Mail]]:
    """Mail between people, each thread oldest first. The order of arrival makes no difference."""
    query = select(Envelope, Event.occurred_at).where(
        Envelope.id == Event.id,
        Event.kind == "mail",
        Event.occurred_at >= since,
        col(Envelope.is_personal),
    )
    mails = [
        _Mail(row.id, at, row.is_dismissed, Headers.model_validate(row.headers))
        for row, at in tx.exec(query.order_by(col(Event.occurred_at), col(Event.id)))
    ]
    parents: dict[str, str] = {}

    def root(name: str) -> str:
        while (parent := parents.setdefault(name, name)) != name:
            parents[name], name = parents[parent], parents[parent]
        return name

    latest: dict[tuple[str, str, str], str] = {}  # by subject, sender and reader
    for mail in mails:
        headers, sender = mail.headers, mail.headers.sender.key
        names, topic = [*headers.references], ANSWER_PREFIX.sub("", headers.subject).casefold()
        readers = [party.key for party in (*headers.to, *headers.cc)]
        if topic != headers.subject.casefold() and not headers.answers:  # it names no parent
            pairs = [pair for key in readers for pair in ((key, sender), (sender, key))]
            names += [latest[topic, *pair] for pair in pairs if (topic, *pair) in latest]
        for name in filter(None, [headers.message_id, *names]):
            parents[root(name)] = root(str(mail.id))
        latest |= {(topic, sender, reader): str(mail.id) for reader in readers}
    threads = defaultdict[str, list[_Mail]](list)
    for mail in mails:
        threads[root(str(mail.id))].append(mail)
    return list(threads.values())
