"""What calls to outside services share."""

import ssl
from functools import cache

import httpx2

from lifeloom.core.errors import FAILED_DEPENDENCY, LifeloomError, UncertainError


@cache
def tls() -> ssl.SSLContext:
    """Loading certificates is slow, so short-lived clients share them."""
    return httpx2.create_ssl_context()


def unanswered(host: str) -> UncertainError:
    return UncertainError("$host was called but did not answer.", host=host)


class WaitError(LifeloomError):
    """Trying again later may work."""

    status = FAILED_DEPENDENCY
    seconds: float | None = None  # if the service says how long

    def after(self, seconds: float) -> "WaitError":
        self.seconds = seconds
        return self
