"""Notifications through Apprise: ntfy, Bark, Telegram, Feishu and many more.

Apprise runs in a child process: it loads over a hundred plugins, and logs what it sends.
"""

import json
import os
import subprocess
import sys
import threading

from lifeloom.core.errors import (
    ForbiddenError,
    InvalidError,
    LifeloomError,
    RateLimitedError,
)
from lifeloom.core.network import Reach
from lifeloom.services.notify import apprise_child
from lifeloom.services.notify.apprise_child import Exit
from lifeloom.services.remote.calls import unanswered

TIMEOUT_SECONDS = 60
CHILDREN = 2  # at a time in one process, for the owner and again for everyone else
_OWNERS_TURN, _GUESTS_TURN = threading.Semaphore(CHILDREN), threading.Semaphore(CHILDREN)


def check(address: str, reach: Reach) -> None:
    _run(reach, address, None)


def notify(address: str, title: str, body: str, reach: Reach) -> None:
    _run(reach, address, (title, body))


def _run(reach: Reach, address: str, message: tuple[str, str] | None) -> None:
    turn = _OWNERS_TURN if reach.is_unlimited else _GUESTS_TURN
    if not turn.acquire(timeout=TIMEOUT_SECONDS):
        raise RateLimitedError("Too many notifications are being sent. Try again in a minute.")
    networks = None if reach.is_unlimited else list(map(str, reach.also))
    try:
        code = subprocess.run(
            [sys.executable, "-P", "-m", apprise_child.__name__],
            input=json.dumps([address, message, networks]).encode(),
            capture_output=True,
            timeout=TIMEOUT_SECONDS,
            env=None if reach.is_unlimited else _guest_environment(),
        ).returncode
    except subprocess.TimeoutExpired:
        code = Exit.NO_ANSWER
    finally:
        turn.release()
    if code:
        raise _explained(code, service=address.partition(":")[0][:20])


def _guest_environment() -> dict[str, str]:
    """A proxy would hide where a request goes, and ~/.netrc would lend it the owner's logins."""
    kept = {name: value for name, value in os.environ.items() if "proxy" not in name.lower()}
    return kept | {"NETRC": os.devnull, "no_proxy": "*"}


def _explained(code: int, service: str) -> LifeloomError:
    match code:
        case Exit.UNKNOWN_ADDRESS:
            return InvalidError(
                "Apprise does not know that address. Write it like ntfys://ntfy.sh/TOPIC."
            )
        case Exit.OWNERS_ONLY:
            return ForbiddenError(
                "Only the owner can use that service, or a template file. Use one such as ntfy, "
                "Bark, Telegram or Feishu, without `template=`."
            )
        case Exit.PRIVATE:
            return ForbiddenError(
                "That address leads to the server's private network, which only its owner can "
                "use. Give a public one, or ask the owner to add it to LIFELOOM_GUEST_NETWORKS."
            )
        case Exit.NO_ANSWER:
            return unanswered(service)
    return LifeloomError(
        "$service did not take the message. Check its address and key.", service=service
    )
