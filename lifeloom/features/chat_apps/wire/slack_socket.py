"""Hears Slack through Bolt's Socket Mode."""

import html
import logging
import os
import re
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from http.client import HTTPException
from typing import Any

from slack_bolt import Ack, App
from slack_bolt.adapter.socket_mode import SocketModeHandler
from slack_bolt.authorization import AuthorizeResult

from lifeloom.core.logs import describe
from lifeloom.features.chat_apps.wire.chat_app import (
    Address,
    Heard,
    Letter,
    Line,
    Listener,
    Press,
    lost,
)
from lifeloom.features.chat_apps.wire.slack_api import SILENT, SlackApi

PING_SECONDS = 5
_WRITTEN_BY_A_PERSON = (None, "file_share", "thread_broadcast")
_MARKUP = re.compile(r"<([^<>|]*)(?:\|([^<>]*))?>")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Line(Line):
    api: SlackApi
    handler: SocketModeHandler

    def check(self) -> None:
        with self.handler.client.connect_operation_lock:  # held while Slack has it change sockets
            session = self.handler.client.current_session
            if not (session and session.sock) or _is_closed(session.sock):
                raise lost("Slack")

    def can_repeat(self, letter: Letter) -> bool:
        return letter.content.kind != "aside"

    def send(self, letter: Letter) -> str:
        return self.api.send(letter)


def _is_closed(sock: socket.socket) -> bool:
    """The SDK spins on a socket that its peer has closed, until several pings go unanswered."""
    try:
        with socket.socket(fileno=os.dup(sock.fileno())) as beneath_tls:
            return not beneath_tls.recv(1, socket.MSG_PEEK | socket.MSG_DONTWAIT)
    except OSError as error:
        return not isinstance(error, BlockingIOError)


@contextmanager
def connected(url: str, bot_token: str, app_token: str, listener: Listener) -> Iterator[Line]:
    api = SlackApi(url, bot_token)
    bolt = _bolt(api, api.ask("auth.test")["user_id"], listener)
    socket_url = SlackApi(url, app_token).ask("apps.connections.open")["url"]
    # The caller reconnects, and so knows the state.
    handler = SocketModeHandler(
        bolt, app_token, auto_reconnect_enabled=False, ping_interval=PING_SECONDS, concurrency=4
    )
    handler.client.wss_uri = socket_url
    try:
        try:
            handler.client.connect()
        except (OSError, HTTPException):
            raise lost("Slack") from None
        line = _Line(api, handler)
        line.check()
        yield line
    finally:
        # Closing waits seconds for the SDK's threads, and Slack allows a second socket meanwhile.
        threading.Thread(target=handler.client.close, daemon=True).start()


def _bolt(api: SlackApi, bot_user: str, listener: Listener) -> App:
    identity = AuthorizeResult(enterprise_id=None, team_id=None, bot_user_id=bot_user)
    # Listeners run before the acknowledgement, so Slack repeats whatever could not be stored.
    bolt = App(
        name="lifeloom",
        client=api.client,
        logger=SILENT,
        authorize=lambda: identity,
        process_before_response=True,
        request_verification_enabled=False,  # the socket is what vouches for a request
    )

    @bolt.event("app_mention")
    @bolt.event("message")
    def on_message(event: dict[str, Any]) -> None:
        if heard := _heard(event, bot_user):
            listener.hear(heard)

    @bolt.action(re.compile("^(approve|reject)$"))
    def on_press(ack: Ack, body: dict[str, Any], action: dict[str, Any]) -> None:
        thread = body.get("message", {}).get("thread_ts", "")
        address = Address(chat=body["channel"]["id"], thread=thread, asker=body["user"]["id"])
        listener.press(Press(address, action["value"], action["action_id"] == "approve"))
        ack()

    @bolt.error
    def on_error(error: Exception) -> None:
        log.warning("a Slack event was not stored: %s", describe(error))

    return bolt


def _heard(event: dict[str, Any], bot_user: str) -> Heard | None:
    is_direct = event.get("channel_type") == "im"
    is_for_us = is_direct or (event["type"] == "app_mention" and event["channel"][0] != "D")
    is_by_person = event.get("subtype") in _WRITTEN_BY_A_PERSON and not event.get("bot_id")
    if not (is_for_us and is_by_person and event.get("user")):
        return None

    def as_typed(markup: re.Match[str]) -> str:
        target, label = markup.groups()
        if target == f"@{bot_user}":
            return ""
        return f"{label} ({target})" if label and label not in target else label or target

    return Heard(
        f"{event['channel']} {event['ts']}",  # a repeat, and a second event for it, share these
        Address(
            chat=event["channel"],
            is_group=not is_direct,
            thread=event.get("thread_ts") or ("" if is_direct else event["ts"]),
            asker=event["user"],
        ),
        html.unescape(_MARKUP.sub(as_typed, event.get("text") or "")).strip(),
        [
            {
                "name": file.get("name") or "file",
                "url": file.get("url_private_download") or "",
                "type": file.get("mimetype") or "",
            }
            for file in event.get("files", [])
        ],
        datetime.fromtimestamp(float(event["ts"]), UTC),
    )
