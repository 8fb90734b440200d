"""Opens a connection to an IMAP server, and words its failures."""

import contextlib
import imaplib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

from lifeloom.core.errors import InvalidError, LifeloomError
from lifeloom.core.failures import is_outage
from lifeloom.core.language import marked
from lifeloom.core.network import Reach, tls_for
from lifeloom.services.remote.smtp import LOOPBACK
from lifeloom.services.sources.connector import SignInError

TIMEOUT_SECONDS = 60
TLS_PORT = 993
_PASSING = ("unavailable", "limit", "too many", "try again", "busy", "inuse", "serverbug")


@dataclass(frozen=True)
class Server:
    host: str
    port: int = TLS_PORT
    is_tls: bool = True  # or else STARTTLS, which only a server on this machine may lack


@contextmanager
def session(
    reach: Reach, server: Server, user: str, secret: str, *, is_oauth: bool
) -> Iterator[Any]:
    """A signed-in `IMAPClient`."""
    from imapclient import IMAPClient

    context = tls_for(server.host)
    try:
        address = reach.address_of(server.host)
        client = IMAPClient(
            address, server.port, ssl=server.is_tls, ssl_context=context, timeout=TIMEOUT_SECONDS
        )
        client.normalise_times = False
        try:
            if not server.is_tls and server.host not in LOOPBACK:
                client.starttls(context)
            _sign_in(client, user, secret, is_oauth)
            with contextlib.suppress(imaplib.IMAP4.error):  # NetEase demands it; some refuse it
                client.id_({"name": "Lifeloom", "version": version("lifeloom")})
            yield client
            with contextlib.suppress(OSError, imaplib.IMAP4.error):
                client.logout()
        finally:
            with contextlib.suppress(OSError):
                client.shutdown()
    except (OSError, imaplib.IMAP4.error, UnicodeError) as error:
        if is_outage(error):
            raise
        raise LifeloomError(
            "$host could not be reached, or broke off ($reason). Check the server, the port and "
            "the kind of encryption.",
            host=server.host,
            reason=str(error)[:200],
        ) from None


def _sign_in(client: Any, user: str, secret: str, is_oauth: bool) -> None:
    from imapclient.exceptions import LoginError

    try:
        if is_oauth:
            client.oauth2_login(user, secret)
        elif (user + secret).isascii() and (user + secret).isprintable():
            client.login(user, secret)
        else:
            client.plain_login(user, secret)
    except LoginError as error:
        reason = str(error)[:200]
        may_pass = any(word in reason.lower() for word in _PASSING)
        is_cut_off = isinstance(error.__context__, imaplib.IMAP4.abort)
        if is_cut_off or (may_pass and "password" not in reason.lower()):
            raise imaplib.IMAP4.error(reason) from None
        refused = marked(
            "The mail server refused the sign-in ($reason). Most providers need IMAP turned on "
            "and an app password or authorisation code, not the account's own password."
        )
        # QQ has one answer for a wrong password and for being busy, so that is tried again.
        raise (InvalidError if may_pass else SignInError)(refused, reason=reason) from None
