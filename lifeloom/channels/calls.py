"""What calls to outside services share."""

import ssl
from functools import cache

import httpx2

from lifeloom.core.errors import UncertainError


@cache
def tls() -> ssl.SSLContext:
    """Loading certificates is slow, so short-lived clients share them."""
    return httpx2.create_ssl_context()


def unanswered(host: str) -> UncertainError:
    return UncertainError("$host was called but did not answer.", host=host)
