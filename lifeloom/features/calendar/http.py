"""Requests to a calendar's server, with limits, and with failures in the user's words."""

import re
import time
from dataclasses import dataclass
from typing import Any

import httpx2

from lifeloom.core.errors import InvalidError, LifeloomError, TooLargeError
from lifeloom.core.upload_limits import MAX_UPLOAD_BYTES
from lifeloom.services.remote.calls import unanswered

TIMEOUT_SECONDS = 30
MAX_SECONDS = 300
MAX_REDIRECTS = 8


@dataclass(frozen=True)
class Answer:
    url: httpx2.URL
    status: int
    headers: httpx2.Headers
    body: bytes

    @property
    def location(self) -> httpx2.URL | None:
        is_redirect = self.status in (301, 302, 303, 307, 308) and "location" in self.headers
        return resolve(self.url, self.headers["location"]) if is_redirect else None

    def refusal(self) -> LifeloomError:
        return LifeloomError(
            "$host answered with status $status. Check the address, or try again later.",
            host=self.url.host,
            status=self.status,
        )


def address(text: str) -> httpx2.URL:
    """As people paste one: with webcal://, or with no scheme."""
    text = re.sub("^webcals?://", "https://", text, flags=re.I)
    return resolve(httpx2.URL(""), text if "://" in text else f"https://{text}")


def resolve(base: httpx2.URL, reference: str) -> httpx2.URL:
    try:
        url = base.join(reference) if base.host else httpx2.URL(reference)
        has_host = url.host and "%" not in url.host
        if url.scheme in ("http", "https") and has_host and 0 < (url.port or 80) < 65536:
            return url
    except (httpx2.InvalidURL, ValueError):
        pass
    raise InvalidError("That is not a web address. Copy the calendar's address again.")


def send(client: httpx2.Client, method: str, url: httpx2.URL, **options: Any) -> Answer:
    """One request. It follows no redirect."""
    body, deadline = bytearray(), time.monotonic() + MAX_SECONDS
    unreachable = LifeloomError(
        "$host could not be reached. Check the address and the server's certificate.", host=url.host
    )
    try:
        with client.stream(method, url, timeout=TIMEOUT_SECONDS, **options) as response:
            for piece in response.iter_bytes():
                body += piece
                if len(body) > MAX_UPLOAD_BYTES or time.monotonic() > deadline:
                    raise TooLargeError("The calendar is too large. Split it by year.")
    except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.InvalidURL, UnicodeError):
        raise unreachable from None
    except httpx2.HTTPError:
        if method != "PUT":
            raise unreachable from None
        raise unanswered(url.host) from None
    return Answer(url, response.status_code, response.headers, bytes(body))


def too_many_redirects(url: httpx2.URL) -> LifeloomError:
    return LifeloomError("$host redirects without end. Check the address.", host=url.host)
