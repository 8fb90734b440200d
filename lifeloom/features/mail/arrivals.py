"""A mail that is ready to store. Making one is the slow part, and needs no transaction."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Self

from lifeloom.features.mail import adverts, links
from lifeloom.features.mail.headers import MAX_PARTIES, Headers
from lifeloom.features.mail.html import CUT_NOTE
from lifeloom.features.mail.parsing import Mail
from lifeloom.services.events.masking import mask_cards, mask_one_time_codes

MAX_CHARACTERS = 1_000_000
MAX_ATTACHMENTS = 100
FILES_A_COMMIT = 10


@dataclass(frozen=True)
class Arrival:
    """Its texts have their secrets masked."""

    mail: Mail
    received_at: datetime  # dates it if its own header does not
    key: str
    title: str
    body: str
    links: list[str]
    is_bulk: bool
    headers: Headers

    @classmethod
    def of(cls, mail: Mail, received_at: datetime, *, is_whole: bool = True) -> Self:
        linked = "\n".join(links.lines_for(mail.links, mail.body))[:MAX_CHARACTERS]
        whole = f"{mail.subject[:1000]}\n{mail.body[:MAX_CHARACTERS]}\n\0{linked}"
        title, _, rest = mask_cards(mask_one_time_codes(whole)).partition("\n")
        body, _, linked = rest.rpartition("\n\0")
        if not is_whole or len(mail.body) > MAX_CHARACTERS or mail.attachments[MAX_ATTACHMENTS:]:
            body = f"{body}\n{CUT_NOTE}"
        is_bulk = adverts.is_bulk(mail)
        headers = Headers.of(mail, title, "" if is_bulk and not mail.parents else body)
        return cls(
            mail, received_at, _key(mail), title, body, linked.splitlines(), is_bulk, headers
        )

    @property
    def recipients(self) -> list[str]:
        return list(map(str, self.mail.recipients[:MAX_PARTIES]))

    def text(self, is_advert: bool) -> str:
        body = links.thinned(self.body) if is_advert else self.body
        footer = _footer(self.mail, To=self.headers.to, Cc=self.headers.cc)
        return f"{body}\n\n{footer}".strip() + links.listed(self.links, is_advert)


def in_commits(arrivals: Sequence[Arrival]) -> list[list[Arrival]]:
    """At least one. Attachments are slow to store, and the user's other writes wait meanwhile."""
    commits, files = [list[Arrival]()], 0
    for arrival in arrivals:
        if files >= FILES_A_COMMIT:
            commits.append([])
            files = 0
        commits[-1].append(arrival)
        files += len(arrival.mail.attachments)
    return commits


def _key(mail: Mail) -> str:
    """Senders reuse a Message-ID, and servers add headers and change line ends.

    Keys are stored, so a change to how one is made would double every mail at the next import.
    """
    footer = _footer(mail, To=mail.recipients[:50])
    parts = (mail.message_id, mail.sender.address, mail.sent_at, mail.subject, footer)
    known_by = mail.sent_id or (*parts, "".join(mail.body.split()))
    return hashlib.sha256(ascii(known_by).encode()).hexdigest()[:32]


def _footer(mail: Mail, **parties: Sequence[object]) -> str:
    lines = {**parties, "Attachments": [each.name for each in mail.attachments[:MAX_ATTACHMENTS]]}
    joined = {name: ", ".join(map(str, values)) for name, values in lines.items()}
    return "\n".join(f"{name}: {value}" for name, value in joined.items() if value)
