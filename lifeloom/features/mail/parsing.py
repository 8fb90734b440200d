"""Turns the bytes of a mail into its text, its parties and its attachments."""

import codecs
import contextlib
import mimetypes
import re
from dataclasses import dataclass, field
from datetime import datetime
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message
from email.parser import BytesFeedParser
from email.utils import getaddresses, parsedate_to_datetime
from functools import partial
from itertools import count
from typing import Any, NamedTuple, cast

from lifeloom.core.errors import InvalidError, TooLargeError
from lifeloom.features.mail.html import links_of, text_of
from lifeloom.services.people.models import Party

MAX_DEPTH = 20
_FED_BYTES = 1024 * 1024
MAX_PARTS = 1000
MAX_HEADERS = 20_000  # in all its parts
MAX_LINES = 1_500_000  # 100 MB of attachments have fewer
MAX_HEADER_CHARACTERS = 20_000
MAX_TYPE_CHARACTERS = 4000  # Python reads its parameters in quadratic time
STUB_CHARACTERS = 200  # a shorter plain part may only say "view this in a browser"
# A mail that the user sent from here is known by either, whichever its provider leaves.
SENT_ID, SENT_MARK = "X-Lifeloom-Id", "sent.lifeloom"
SEPARATOR = re.compile(rb"From \S* .{0,200}\d\d:\d\d.{0,200}\n")  # a sender and a date
_MAIL_HEADERS = re.compile(rb"^(from|date|message-id|mime-version|received):", re.I | re.M)
_END_OF_HEADERS = re.compile(rb"\n\r?\n")
# Python's parser takes the first such line for the start of the body.
_NOT_A_HEADER = re.compile(rb"^(?![!-9;-~]+:|[ \t]).+\n", re.M)
_ENCODED_WORDS = re.compile(r"=\?[^?\s]+\?[bq]\?[^?]*\?=(?:\s*=\?[^?\s]+\?[bq]\?[^?]*\?=)*", re.I)
_MESSAGE_ID = re.compile(r"<([^<>\s]+)>")
_CALENDARS = ("text/calendar", "application/ics")
_SENT_LABEL = re.compile(r"(?:^|,)(?:Sent|已发送|已发邮件|寄件備份)(?:,|$)")
_AUTOMATIC = re.compile(
    r"auto(?:matic)?[ -]?(?:reply|response)|out of (?:the )?office *:|自[动動]回?[答复覆]", re.I
)
_SPAM_LABEL = re.compile(r"(?:^|,)(?:Spam|Trash|垃圾邮件|已删除邮件)(?:,|$)")


class Attachment(NamedTuple):
    name: str
    media_type: str
    data: bytes  # empty for a forwarded mail, whose text is part of the body
    is_inline: bool = False


@dataclass
class Mail:
    subject: str
    sender: Party
    recipients: list[Party]
    sent_at: datetime | None  # naive if its header gives no zone
    message_id: str
    thread: str
    parents: list[str] = field(default_factory=list)  # the ids before it in its thread
    cc: list[Party] = field(default_factory=list)  # the last of the recipients
    reply_to: list[Party] = field(default_factory=list)
    delivered_to: str = ""
    sent_id: str = ""
    is_bulk: bool = False
    is_discussion: bool = False  # of a list that its readers write to
    is_automatic: bool = False  # such as a bounce, or a notice of absence
    is_from_lifeloom: bool = False
    is_labelled_sent: bool = False
    is_binned: bool = False  # labelled spam or trash in a Gmail export
    body: str = ""
    is_forged: bool = False  # the receiving server found that it is not from its sender
    attachments: list[Attachment] = field(default_factory=list)
    invitation: bytes | None = None  # in UTF-8
    links: dict[str, str] = field(default_factory=dict)  # addresses, with their words

    @property
    def own_id(self) -> str:
        return next(iter(_MESSAGE_ID.findall(self.message_id)), "")


class _Part(Message):
    """Stops the parser at a limit, before it has spent the time and memory."""

    def __init__(self, parts: "count[int]", headers: "count[int]", **options: Any) -> None:
        super().__init__(**options)
        self._depth, self._header_numbers = 0, headers
        if next(parts) >= MAX_PARTS:
            raise _too_much()

    def attach(self, payload: Any) -> None:
        if self._depth >= MAX_DEPTH:
            raise InvalidError(
                "The mail's parts are nested more than $n deep. Save its text as a .txt file "
                "instead.",
                n=MAX_DEPTH,
            )
        payload._depth = self._depth + 1
        super().attach(payload)

    def set_raw(self, name: str, value: str) -> None:
        if next(self._header_numbers) >= MAX_HEADERS:
            raise _too_much()
        is_type = name.lower().startswith("content-")
        super().set_raw(name, value[: MAX_TYPE_CHARACTERS if is_type else MAX_HEADER_CHARACTERS])


def _start_of(data: bytes) -> bytes:
    return data[:20_000].removeprefix(codecs.BOM_UTF8).lstrip()


def is_mail(filename: str, data: bytes) -> bool:
    if filename.lower().endswith(".eml"):
        return True
    head = _END_OF_HEADERS.split(_start_of(data), maxsplit=1)[0]
    names = {name.lower() for name in _MAIL_HEADERS.findall(head)}
    return len(names) >= 3 and re.match(rb"[\w-]+:", head) is not None


def starts_mailbox(data: bytes) -> bool:
    return SEPARATOR.match(_start_of(data[:2000])) is not None


def parse(raw: bytes) -> Mail:
    raw = raw.removeprefix(codecs.BOM_UTF8).lstrip()
    if max(raw.count(b"\n"), raw.count(b"\r")) > MAX_LINES:
        raise _too_much()
    end = found.start() + 1 if (found := _END_OF_HEADERS.search(raw)) else 0
    parser = BytesFeedParser(partial(_Part, count(), count()))
    parser.feed(_NOT_A_HEADER.sub(b"", raw[:end]))
    for start in range(end, len(raw), _FED_BYTES):  # all at once, it keeps four bytes for each
        parser.feed(raw[start : start + _FED_BYTES])
    message = parser.close()
    if not any(name in message for name in ("from", "to", "subject", "date", "message-id")):
        raise InvalidError(
            "This is not a mail: it has no sender, subject or date. Save the message as an .eml "
            "file, then upload that."
        )
    return _read(message)


def _read(message: Message) -> Mail:
    raw = {name.lower(): value for name, value in message.raw_items()}

    def parties(*names: str) -> list[Party]:
        try:
            found = getaddresses([_header(raw[n], encoded=False) for n in names if n in raw])
        except RecursionError:  # comments within comments
            return []
        return [Party(_header(name).strip("\"' "), address) for name, address in found if address]

    def ids(*names: str) -> list[str]:
        return _MESSAGE_ID.findall(" ".join(_header(raw.get(name, "")) for name in names))

    def topmost(name: str) -> str:
        """The user's own server adds its headers above any that the sender wrote."""
        return _header(next((v for key, v in message.raw_items() if key.lower() == name), ""))

    subject, own = _header(raw.get("subject", "")), ids("message-id")
    parents = list(dict.fromkeys(ids("references", "in-reply-to")))
    sent_id = ids(SENT_ID.lower()) or [each for each in own if f".{SENT_MARK}@" in each]
    mail = Mail(
        subject=subject,
        sender=next(iter(parties("from")), Party(_header(raw.get("from", "")), "")),
        recipients=parties("to", "cc"),
        sent_at=_date(raw.get("date", "")) or _date(raw.get("received", "").rpartition(";")[2]),
        message_id=_header(raw.get("message-id", "")),
        thread=next(iter(parents or own), ""),
        parents=parents,
        cc=parties("cc") if "cc" in raw else [],
        reply_to=parties("reply-to") if "reply-to" in raw else [],
        delivered_to=topmost("delivered-to").strip("<>") if "delivered-to" in raw else "",
        sent_id=next(iter(sent_id), ""),
        is_discussion="mailto:" in raw.get("list-post", ""),
        is_automatic=raw.get("auto-submitted", "no").strip().lower() != "no"
        or "x-autoreply" in raw
        or message.get_content_type() == "multipart/report"
        or bool(_AUTOMATIC.match(subject)),
        is_labelled_sent=bool(_SENT_LABEL.search(topmost("x-gmail-labels"))),
        is_bulk="list-unsubscribe" in raw
        or "list-id" in raw
        or raw.get("precedence", "").strip().lower() in ("bulk", "list", "junk"),
        is_from_lifeloom=raw.get("x-mailer") == "Lifeloom"
        or ".lifeloom@" in raw.get("message-id", ""),
        is_binned=bool(_SPAM_LABEL.search(_header(raw.get("x-gmail-labels", "")))),
    )
    mail.body, mail.is_forged = _gather(message, mail), _is_forged(message)
    return mail


def _is_forged(message: Message) -> bool:
    found = (
        value for name, value in message.raw_items() if name.lower() == "authentication-results"
    )
    results = set(re.findall(r"\b(?:dmarc|spf|dkim)=\w+", " ".join(found).lower()))
    return "dmarc=fail" in results or ("spf=fail" in results and "dkim=pass" not in results)


def _gather(part: Message, mail: Mail) -> str:
    """The text of a part. Its files are added to `mail`."""
    kind = part.get_content_type()
    if part.is_multipart():
        children = cast(list[Message], part.get_payload())
        if kind == "multipart/alternative":
            return _best(children, mail)
        if kind in ("message/rfc822", "message/global"):
            return _forwarded(part, _read(children[0]), mail)
        return "\n\n".join(filter(None, (_gather(child, mail) for child in children)))
    data, name = cast(bytes, part.get_payload(decode=True)), _filename(part)
    is_inline = part.get_content_disposition() != "attachment"
    if kind in _CALENDARS or name.lower().endswith(".ics"):
        invitation = _decode(data, part.get_content_charset()).encode()
        if name:
            mail.attachments.append(Attachment(name, "text/calendar", invitation))
        else:
            mail.invitation = invitation
    elif is_inline and not name and part.get_content_maintype() in ("text", "multipart"):
        text = _decode(data, part.get_content_charset())
        if kind != "text/html":
            return text.replace("\r\n", "\n").strip()
        mail.links |= links_of(text)
        return text_of(text)
    elif name or not is_inline:
        name = name or f"attachment{mimetypes.guess_extension(kind) or ''}"
        mail.attachments.append(Attachment(name, kind, data, is_inline))
    return ""


def _best(alternatives: list[Message], mail: Mail) -> str:
    texts: list[str] = []
    for part in alternatives:
        is_settled = bool(texts) and len(texts[0]) >= STUB_CHARACTERS
        if is_settled and part.get_content_type() == "text/html":
            html = cast(bytes, part.get_payload(decode=True))
            mail.links |= links_of(_decode(html, part.get_content_charset()))
        else:
            texts.append(_gather(part, mail))
    longest = max(texts, key=len, default="")
    is_stub = not texts or len(texts[0]) < min(STUB_CHARACTERS, len(longest) / 2)
    return longest if is_stub else texts[0]


def _forwarded(part: Message, inner: Mail, mail: Mail) -> str:
    if name := _filename(part):
        mail.attachments.append(Attachment(name, "message/rfc822", b""))
    mail.attachments += inner.attachments
    mail.links |= inner.links
    mail.invitation = mail.invitation or inner.invitation
    return f"From: {inner.sender}\nSubject: {inner.subject}\n\n{inner.body}"


def _filename(part: Message) -> str:
    """Read from a copy of its headers, since `Message` garbles bytes that are not ASCII."""
    headers = Message()
    for name, value in part.raw_items():
        if name.lower() in ("content-type", "content-disposition") and "name" in value.lower():
            headers[name] = _header(value, encoded=False)
    return _header(headers.get_filename("")) if len(headers) else ""


def _header(value: str, *, encoded: bool = True) -> str:
    def decoded(words: re.Match[str]) -> str:
        try:
            pieces = decode_header(" ".join(words[0].split()))
        except HeaderParseError:
            return words[0]
        return "".join(_decode(bytes(data), charset) for data, charset in pieces)

    if re.search("[\udc80-\udcff]", value):  # raw bytes, as the parser hands them on
        value = _decode(value.encode(errors="surrogateescape"), None)
    return " ".join((_ENCODED_WORDS.sub(decoded, value) if encoded else value).split())


def _decode(data: bytes, charset: str | None) -> str:
    """As a browser would. Mailers write "us-ascii" when they do not know."""
    from w3lib.encoding import html_to_unicode

    label = None if charset in (None, "us-ascii") else f"text/plain; charset={charset}"
    return html_to_unicode(label, data)[1].replace("\0", "")


def _date(text: str) -> datetime | None:
    with contextlib.suppress(ValueError, OverflowError):
        if (moment := parsedate_to_datetime(text)).tzinfo:
            return moment
        # "-0000" means UTC, though Python reads it as no zone.
        return parsedate_to_datetime(text.replace("-0000", "+0000"))
    return None


def _too_much() -> TooLargeError:
    return TooLargeError(
        "The mail has too many parts, headers or lines. Save its text as a .txt file instead."
    )
