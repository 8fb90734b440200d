"""Calls to Slack's Web API, and posting a message exactly once."""

import logging
from http.client import HTTPException
from typing import Any

from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError

from lifeloom.core.errors import LifeloomError, UncertainError
from lifeloom.features.chat_apps.wire.chat_app import TIMEOUT_SECONDS, Card, Letter, lost, slow_down
from lifeloom.services.remote.calls import unanswered

_EVENT_TYPE = "lifeloom_message"
_CLOCK_SKEW_SECONDS = 300
_MAY_HAVE_WORKED = ("internal_error", "fatal_error", "request_timeout", "service_unavailable")
_BAD_TOKEN = ("invalid_auth", "not_authed", "token_revoked", "token_expired", "account_inactive")
# Nothing in the text becomes a link, a mention or a preview by itself.
_INERT = {"parse": "none", "link_names": False, "unfurl_links": False, "unfurl_media": False}

SILENT = logging.getLogger(f"{__name__}.sdk")  # the SDK's own lines quote messages
SILENT.disabled = True


class SlackApi:
    def __init__(self, url: str, token: str) -> None:
        # The SDK's retry of a broken connection could post twice.
        self.client = WebClient(token, url, TIMEOUT_SECONDS, logger=SILENT, retry_handlers=[])

    def ask(self, method: str, **parameters: Any) -> Any:
        """For a call that changes nothing."""
        try:
            return self._call(method, params=parameters)
        except UncertainError:
            raise lost("Slack") from None

    def send(self, letter: Letter) -> str:
        content, address = letter.content, letter.address
        message: dict[str, Any] = {"channel": address.chat, "text": content.text, **_INERT}
        if card := content.card:
            message |= {"text": card.title, "blocks": _blocks(card, letter.id)}
        if content.kind == "update":
            self._call("chat.update", json=message | {"ts": content.handle})
            return ""
        if address.thread:
            message["thread_ts"] = address.thread
        if content.kind == "aside":
            self._call("chat.postEphemeral", json=message | {"user": address.asker})
            return ""
        if letter.is_repeat and (posted := self._find(letter)):
            return posted
        message["metadata"] = {"event_type": _EVENT_TYPE, "event_payload": {"id": letter.id}}
        return str(self._call("chat.postMessage", json=message)["ts"])

    def _find(self, letter: Letter) -> str | None:
        thread = letter.address.thread
        query = {
            "channel": letter.address.chat,
            "oldest": f"{letter.first_tried_at.timestamp() - _CLOCK_SKEW_SECONDS:.6f}",
            "include_all_metadata": True,
            "limit": 200,
        } | ({"ts": thread} if thread else {})
        while True:
            page = self.ask("conversations.replies" if thread else "conversations.history", **query)
            for message in page["messages"]:
                if message.get("metadata", {}).get("event_payload", {}).get("id") == letter.id:
                    return str(message["ts"])
            if not (cursor := page.get("response_metadata", {}).get("next_cursor")):
                return None
            query["cursor"] = cursor

    def _call(self, method: str, **options: Any) -> Any:
        try:
            return self.client.api_call(method, **options)
        except SlackApiError as error:
            raise explained(error) from None
        except (OSError, HTTPException):
            raise unanswered("Slack") from None


def explained(error: SlackApiError) -> LifeloomError:
    response = error.response
    status, reason = getattr(response, "status_code", 500), response.get("error")
    if status == 429:
        headers = {name.lower(): value for name, value in response.headers.items()}
        return slow_down("Slack").after(float(headers.get("retry-after", 30)))
    if status >= 500 or reason in _MAY_HAVE_WORKED:
        return unanswered("Slack")
    if reason in _BAD_TOKEN:
        return LifeloomError(
            "Slack refused a token ($reason). Copy both again from the Slack app's settings.",
            reason=reason,
        )
    return LifeloomError(
        "Slack answered “$reason”. Check that the app has the manifest's scopes and is in the "
        "channel.",
        reason=reason,
    )


def _blocks(card: Card, card_id: str) -> list[dict[str, Any]]:
    def plain(text: str) -> dict[str, Any]:
        return {"type": "plain_text", "text": text, "emoji": False}

    blocks: list[dict[str, Any]] = [
        {"type": "header", "text": plain(card.title)},
        {"type": "section", "text": plain(card.text)},
    ]
    if card.buttons is None:
        return [*blocks, {"type": "context", "elements": [plain(card.status)]}]
    approve, reject = card.buttons
    button = {"type": "button", "value": card_id}
    buttons = [
        button | {"text": plain(approve), "action_id": "approve", "style": "primary"},
        button | {"text": plain(reject), "action_id": "reject", "style": "danger"},
    ]
    return [*blocks, {"type": "actions", "elements": buttons}]
