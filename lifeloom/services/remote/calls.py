"""What calls to outside services share."""

import json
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


def holds_error(body: str) -> bool:
    """Many services answer 200 and put the failure in the body."""
    try:
        answer = json.loads(body)
    except ValueError:
        return False
    if not isinstance(answer, dict):
        return False
    codes = (answer.get(name) for name in ("errcode", "error_code", "errno", "ret", "code"))
    return (
        any(_is_failing(str(code)) for code in codes)
        or any(answer.get(name) is False for name in ("ok", "success"))
        or answer.get("status") in ("error", "fail", "failed")
        or any(
            answer.get(name) not in (None, "", False, [], {}, "0", "ok")
            for name in ("error", "errors")
        )
    )


def _is_failing(code: str) -> bool:
    return code.removeprefix("-").isdecimal() and int(code) != 0 and not 200 <= int(code) < 300
