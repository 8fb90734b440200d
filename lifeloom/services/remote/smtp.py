"""Outgoing mail."""

import contextlib
import re
import smtplib
from collections.abc import Sequence
from email import policy
from email.message import EmailMessage
from email.utils import format_datetime, make_msgid, parseaddr
from typing import Annotated, ClassVar
from urllib.parse import unquote, urlsplit

from pydantic import BeforeValidator, Field, StringConstraints, field_validator

from lifeloom.core import clock
from lifeloom.core.accounts.preferences import Preferences
from lifeloom.core.errors import InvalidError, LifeloomError, UncertainError
from lifeloom.core.network import Reach, tls_for

TIMEOUT_SECONDS = 60
LOOPBACK = ("localhost", "127.0.0.1", "::1")
ADDRESS = re.compile(r"[A-Za-z0-9._%+'=-]{1,64}@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)*")
_NAMED = re.compile(r'(?:"[^"@]*"|[^<>@"])*<([^<>]*)>')
_RECIPIENT = re.compile(r'(?:"[^"]*"|[^,;，；、\n])+')
_BRACKETS = str.maketrans("＜＞＠“”", '<>@""')
# Folding would turn a long message id into encoded words, which no mail program threads by.
_POLICY = policy.default.clone(refold_source="none")


def _addresses(given: object) -> object:
    """Names are dropped, since one could make a recipient look like another."""
    texts = [given] if isinstance(given, str) else given or []
    if not (isinstance(texts, list) and all(isinstance(text, str) for text in texts)):
        return given
    found: dict[str, str] = {}
    for text in (each.translate(_BRACKETS).strip() for each in texts):
        for piece in [text] if _NAMED.fullmatch(text) else map(str.strip, _RECIPIENT.findall(text)):
            name, _, rest = piece.partition("<")
            is_named = _NAMED.fullmatch(piece) or rest == name.strip("\"' ") + ">"
            address = piece.rpartition("<")[2][:-1].strip() if is_named else piece
            if piece and not ADDRESS.fullmatch(address):
                raise ValueError(f"{piece[:80]!r} is neither an address nor Name <address>")
            found.setdefault(address.lower(), address)
    return list(filter(None, found.values()))


Address = Annotated[str, StringConstraints(max_length=254, pattern=f"^{ADDRESS.pattern}$")]
Addresses = Annotated[list[Address], BeforeValidator(_addresses)]


class Mailer(Preferences):
    group: ClassVar[str] = "mail"
    environment: ClassVar[dict[str, str]] = {"smtp_url": "smtp_url", "smtp_from": "smtp_from"}

    smtp_url: str = Field(default="", max_length=1000, pattern=r"^(smtps?://\S+)?$", repr=False)
    smtp_from: str = Field(default="", max_length=300, pattern=r"^([^\r\n]+@[^\r\n]+)?$")

    @field_validator("smtp_url")
    @classmethod
    def _has_a_host(cls, url: str) -> str:
        with contextlib.suppress(ValueError):
            if not url or (urlsplit(url).hostname and urlsplit(url).port != 0):
                return url
        raise ValueError("write it as smtps://user:password@host:465, with / ? # percent-encoded")

    @property
    def sender(self) -> str:
        user = unquote(urlsplit(self.smtp_url).username or "")
        return self.smtp_from or (user if "@" in user else "")

    @property
    def address(self) -> str:
        return parseaddr(self.sender)[1]

    @property
    def is_set(self) -> bool:
        return bool(self.smtp_url and self.sender)

    def require(self) -> None:
        if not self.is_set:
            raise InvalidError("Give the mail server's address and the sender first.")


def compose(
    mailer: Mailer, to: Sequence[str], subject: str, body: str, mark: str = "lifeloom"
) -> EmailMessage:
    """`mark` ends the first part of its Message-ID."""
    message = EmailMessage(_POLICY)
    message["From"], message["To"], message["Subject"] = mailer.sender, ", ".join(to), subject
    message["Date"] = format_datetime(clock.now())
    message.set_raw("Message-ID", make_msgid(mark, mailer.address.rpartition("@")[2]))
    message["X-Mailer"] = "Lifeloom"  # some providers replace the Message-ID
    message.set_content(body, cte="quoted-printable")
    return message


def send_mail(
    mailer: Mailer, to: Sequence[str], subject: str, body: str, reach: Reach
) -> list[str]:
    return deliver(mailer, compose(mailer, to, subject, body), to, reach)


def deliver(mailer: Mailer, message: EmailMessage, to: Sequence[str], reach: Reach) -> list[str]:
    """Returns the recipients that the server refused, if it took any."""
    with contextlib.closing(connect(mailer, reach)) as server:
        try:
            refused = server.send_message(message, mailer.address, list(to))
        except (
            smtplib.SMTPResponseException,
            smtplib.SMTPRecipientsRefused,
            smtplib.SMTPNotSupportedError,
        ) as error:
            raise _not_sent(error) from None
        except OSError:
            raise UncertainError("The connection to the mail server broke while sending.") from None
        with contextlib.suppress(OSError):
            server.quit()
    return list(refused)


def connect(mailer: Mailer, reach: Reach) -> smtplib.SMTP:
    """Signed in, over TLS unless the server is on this machine."""
    mailer.require()
    url = urlsplit(mailer.smtp_url)
    host = url.hostname or ""
    try:
        address, context = reach.address_of(host), tls_for(host)
        server: smtplib.SMTP
        if url.scheme == "smtps":
            server = smtplib.SMTP_SSL(
                address, url.port or 465, "localhost", timeout=TIMEOUT_SECONDS, context=context
            )
        else:
            server = smtplib.SMTP(address, url.port or 587, "localhost", TIMEOUT_SECONDS)
            server.ehlo()
            if host not in LOOPBACK or server.has_extn("starttls"):
                server.starttls(context=context)
        if url.username:
            server.login(unquote(url.username), unquote(url.password or ""))
    except (OSError, UnicodeError) as error:
        raise _not_sent(error) from None
    return server


def _not_sent(error: Exception) -> LifeloomError:
    return LifeloomError(
        "The mail server refused or could not be reached ($reason). Check the addresses, and the "
        "mail settings.",
        reason=str(error)[:300],
    )
