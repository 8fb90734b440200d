"""What is kept of a mail beside its text: enough to answer it, and to see whether someone has."""

import re
from datetime import timedelta
from typing import Self

from pydantic import BaseModel

from lifeloom.features.mail import adverts, asking
from lifeloom.features.mail.parsing import Mail
from lifeloom.services.events.models import Event
from lifeloom.services.people.models import Party

MAX_PARTIES = 50
MAX_REFERENCES = 20
RECENT = timedelta(days=14)  # in a mailbox, older mail costs no model call
ANSWER_PREFIX = re.compile(
    r"^(?:\s*(?:re|aw|sv|回复|回覆|答复|答覆)\s*(?:\[\d+\])?[:：]\s*)+", re.I
)
_FORWARD_PREFIX = re.compile(r"\s*(?:fwd?|wg|转发|轉寄)\s*[:：]", re.I)
_FOOTER = re.compile(r"(?:\A|\n\n)To: (.*)(?:\nAttachments: .*)?\Z")
_PARTY = re.compile(r"(?:^|, )((?:[^<>@]*<[^<>]+>)|[^\s,<>]+@[^\s,<>]+)(?=, |$)")


class Headers(BaseModel):
    message_id: str = ""  # without its brackets, as are the references
    references: list[str] = []  # the thread's first mail, and the latest before this one
    answers: bool = False  # it names the mail that it answers
    sender: Party
    reply_to: list[Party] = []
    to: list[Party] = []
    cc: list[Party] = []
    subject: str = ""
    greeting: str = ""
    request: str = ""
    closes: bool = False

    @classmethod
    def of(cls, mail: Mail, subject: str, body: str) -> Self:
        """`subject` and `body` are as they are stored, with their secrets masked."""
        words = asking.own_words(body)
        ancestors = mail.parents or list({mail.sent_id or mail.thread} - {mail.own_id, ""})
        is_own_subject = not (
            mail.parents or ANSWER_PREFIX.match(subject) or _FORWARD_PREFIX.match(subject)
        )
        return cls(
            message_id=mail.own_id,
            references=[*ancestors[:1], *ancestors[1:][1 - MAX_REFERENCES :]],
            answers=bool(mail.parents),
            sender=mail.sender,
            reply_to=mail.reply_to[:MAX_PARTIES],
            to=mail.recipients[: len(mail.recipients) - len(mail.cc)][:MAX_PARTIES],
            cc=mail.cc[:MAX_PARTIES],
            subject=subject,
            greeting=words[:40],
            request=asking.request_in(words, subject if is_own_subject else ""),
            closes=asking.closes(words),
        )


def recalled(event: Event) -> Mail:
    """As much of a mail as its event tells, where the mail itself is not at hand."""
    footer = _FOOTER.search(event.text)
    recipients = event.recipients or (_PARTY.findall(footer[1]) if footer else [])
    thread = event.thread or ""
    mail = Mail(
        subject=event.title,
        sender=Party.of(event.author or ""),
        recipients=list(map(Party.of, recipients)),
        sent_at=event.occurred_at,
        message_id="" if ANSWER_PREFIX.match(event.title) else f"<{thread}>",
        thread=thread,
        body=event.text[: footer.start()] if footer else event.text,
    )
    # Only bulk mail was quiet while it was new.
    was_new = event.occurred_at > event.created_at - RECENT
    mail.is_bulk = event.quiet and (was_new or adverts.sounds_bulk(mail))
    return mail
