"""Notifications through Apprise: ntfy, Bark, Telegram, Feishu and many more.

Apprise runs in a child process: it loads over a hundred plugins, and logs what it sends.
"""

import json
import subprocess
import sys
from typing import Any

from lifeloom.channels.answers import holds_error
from lifeloom.core.errors import InvalidError, LifeloomError, UncertainError

TIMEOUT_SECONDS = 60
_FAILED, _UNKNOWN_ADDRESS, _NO_ANSWER = 3, 4, 5
# Apprise takes any 200 from these as success, though they report errors inside one.
_UNCHECKED = ("feishu", "lark", "json", "jsons", "form", "forms")


def check(address: str) -> None:
    _run({"address": address})


def notify(address: str, title: str, body: str) -> None:
    _run({"address": address, "title": title, "body": body})


def _run(order: dict[str, str]) -> None:
    service = order["address"].partition(":")[0][:20]
    command = [sys.executable, "-P", "-m", __name__]
    try:
        code = subprocess.run(
            command, input=json.dumps(order).encode(), capture_output=True, timeout=TIMEOUT_SECONDS
        ).returncode
    except subprocess.TimeoutExpired:
        code = _NO_ANSWER
    if code == _UNKNOWN_ADDRESS:
        raise InvalidError(
            "Apprise does not know that address. Write it like ntfys://ntfy.sh/TOPIC."
        )
    if code == _NO_ANSWER:
        raise UncertainError("$host was called but did not answer.", host=service)
    if code:
        raise LifeloomError(
            "$service did not take the message. Check its address and key.", service=service
        )


def _main(order: dict[str, str]) -> int:
    import apprise
    import requests

    service = apprise.Apprise.instantiate(order["address"])
    if service is None:
        return _UNKNOWN_ADDRESS
    if "body" not in order:
        return 0
    send, faults = requests.Session.send, list[int]()

    def watched(session: requests.Session, *arguments: Any, **options: Any) -> requests.Response:
        try:
            answer = send(session, *arguments, **options)
        except requests.ReadTimeout:
            faults.append(_NO_ANSWER)
            raise
        if order["address"].partition(":")[0].lower() in _UNCHECKED and holds_error(answer.text):
            faults.append(_FAILED)
        return answer

    requests.Session.send = watched  # type: ignore[method-assign,assignment]
    is_sent = apprise.Apprise(service).notify(
        order["body"], order["title"], body_format=apprise.NotifyFormat.TEXT
    )
    return max(faults, default=0 if is_sent else _FAILED)


if __name__ == "__main__":
    sys.exit(_main(json.load(sys.stdin)))
