"""The process that sends one notification. For an invited user it confines itself first."""

import json
import sys
from enum import IntEnum
from ipaddress import ip_network
from typing import Any

from lifeloom.core.network import Reach
from lifeloom.services.remote.calls import holds_error

# Apprise takes any 200 from these as success, though they report errors inside one.
_UNCHECKED = ("feishu", "lark", "json", "jsons", "form", "forms")
# Plugins that only make HTTP requests. Others write to the desktop or to syslog, run programs, or
# read a key file that their address names.
_READ_TEMPLATES = {"discord", "slack", "telegram"}
_GUEST_PLUGINS = _READ_TEMPLATES | {
    *("bark", "chanify", "custom_form", "custom_json", "dingtalk", "feishu", "google_chat"),
    *("gotify", "home_assistant", "lark", "line", "mattermost", "ntfy", "pushbullet", "pushdeer"),
    *("pushover", "pushplus", "rocketchat", "serverchan", "signal_api", "wecombot", "wxpusher"),
}


class Exit(IntEnum):
    """Of several faults, the highest is reported."""

    DONE = 0
    FAILED = 3
    UNKNOWN_ADDRESS = 4
    OWNERS_ONLY = 5
    PRIVATE = 6
    NO_ANSWER = 7


def is_for_guests(address: str) -> bool:
    """Decided from the address alone: making the plugin could already open a file."""
    from apprise.plugins import N_MGR, url_to_dict

    if not (parts := url_to_dict(address)):  # type: ignore[no-untyped-call]
        return True  # it is refused as unknown
    plugin = N_MGR[parts["schema"]].__module__.removeprefix("apprise.plugins.")
    return plugin in _GUEST_PLUGINS and not (plugin in _READ_TEMPLATES and parts.get("template"))


def _confine(reach: Reach) -> list[object]:
    """Check each connection as it is made, so redirects too. The list gathers those refused."""
    refused = list[object]()

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "socket.connect" and not reach.allows(arguments[1][0]):
            refused.append(arguments[1])
            raise PermissionError

    sys.addaudithook(audit)
    return refused


def _main(address: str, message: list[str] | None, networks: list[str] | None) -> Exit:
    """`networks` are the private ones that an invited user may reach; None for the owner."""
    import apprise

    refused = []
    if networks is not None:
        refused = _confine(Reach(False, tuple(map(ip_network, networks))))
        if not is_for_guests(address):
            return Exit.OWNERS_ONLY
    asset = apprise.AppriseAsset(allow_templates=networks is None)
    if (service := apprise.Apprise.instantiate(address, asset)) is None:
        return Exit.UNKNOWN_ADDRESS
    if message is None:
        return Exit.DONE
    faults = _watch_answers(is_unchecked=address.partition(":")[0].lower() in _UNCHECKED)
    title, body = message
    if not apprise.Apprise(service).notify(body, title, body_format=apprise.NotifyFormat.TEXT):
        faults.append(Exit.PRIVATE if refused else Exit.FAILED)
    return max(faults, default=Exit.DONE)


def _watch_answers(*, is_unchecked: bool) -> list[Exit]:
    """Apprise's plugins call `requests` directly, and offer no session or hook for the answer."""
    import requests

    send, faults = requests.Session.send, list[Exit]()

    def watched(session: requests.Session, *arguments: Any, **options: Any) -> requests.Response:
        try:
            answer = send(session, *arguments, **options)
        except requests.ReadTimeout:
            faults.append(Exit.NO_ANSWER)
            raise
        if is_unchecked and holds_error(answer.text):
            faults.append(Exit.FAILED)
        return answer

    requests.Session.send = watched  # type: ignore[method-assign,assignment]
    return faults


if __name__ == "__main__":
    sys.exit(_main(*json.load(sys.stdin)))
