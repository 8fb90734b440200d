"""A WeCom self-built app: it sends over HTTP, and WeCom calls back, signed and encrypted."""

import base64
import hashlib
import hmac
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Literal

from pydantic import Field

from lifeloom.core import clock
from lifeloom.core.errors import ForbiddenError, LifeloomError
from lifeloom.core.language import marked
from lifeloom.core.settings import Settings
from lifeloom.features.chat_apps.wire import wecom_common
from lifeloom.features.chat_apps.wire.chat_app import (
    Address,
    ChatApp,
    Credential,
    File,
    Heard,
    Letter,
    Line,
    Listener,
    Press,
)
from lifeloom.features.chat_apps.wire.markup import wecom_dialect
from lifeloom.services.remote.wecom_api import WeComApp

# For this long, WeCom drops a message that is the same as an earlier one.
DUPLICATE_CHECK = timedelta(hours=1)
_UNSEEN = "\u200b\u200c\u2060\ufeff"
_MARK_CHARACTERS = 12

MAX_AGE = timedelta(days=1)  # repeats are known as such for longer than this


@dataclass(frozen=True)
class _Line(Line):
    api: WeComApp
    agent_id: int

    def can_repeat(self, letter: Letter) -> bool:
        return clock.now() - letter.first_tried_at < DUPLICATE_CHECK * 0.9

    def send(self, letter: Letter) -> str:
        content, member = letter.content, letter.address.chat
        if content.card and content.kind == "update":
            update = {"userids": [member], "button": {"replace_name": content.card.status}}
            self._call("message/update_template_card", update | {"response_code": content.handle})
            return ""
        envelope = {
            "touser": member,
            "enable_duplicate_check": 1,
            "duplicate_check_interval": int(DUPLICATE_CHECK.total_seconds()),
        }
        text = content.text + (_unseen_mark(letter.id) if letter.is_echo else "")
        answer = wecom_common.deliver(
            lambda body: self._call("message/send", envelope | body), letter, "text", text
        )
        if answer.get("invaliduser") or answer.get("unlicenseduser"):
            raise LifeloomError(
                "WeCom did not deliver it to this member. Add them to the app's visible range."
            )
        return str(answer.get("response_code", ""))

    def _call(self, path: str, body: dict[str, Any]) -> Any:
        with wecom_common.waiting_if_busy():
            return self.api.call(path, body | {"agentid": self.agent_id})


def _unseen_mark(letter_id: str) -> str:
    """Sets a second answer in the same words apart from a repeat of the first."""
    number = int(letter_id, 16)
    return "".join(_UNSEEN[number >> 2 * place & 3] for place in range(_MARK_CHARACTERS))


class SelfBuiltApp(ChatApp):
    title = marked("WeCom self-built app")
    # Plain text, since personal WeChat shows no Markdown.
    dialect = wecom_dialect(2048 - 3 * _MARK_CHARACTERS, has_markdown=False)
    card_characters = wecom_common.CARD_CHARACTERS
    card_updates = "once"
    drops_echoes = True
    rates = wecom_common.RATES

    kind: Literal["wecom_app"]
    corp_id: Credential = Field(title=marked("Company ID"))
    agent_id: int = Field(title="AgentId", ge=1, lt=2**31)
    secret: Credential = Field(title="Secret")
    token: Credential = Field(title="Token")
    aes_key: str = Field(title="EncodingAESKey", pattern=r"^[A-Za-z0-9+/]{43}$")

    def identify(self, settings: Settings) -> tuple[str, str]:
        self._api(settings).token()
        return f"{self.corp_id} {self.agent_id}", str(self.agent_id)

    def connect(self, settings: Settings, listener: Listener) -> AbstractContextManager[Line]:
        self._api(settings).token()
        return nullcontext(_Line(self._api(settings), self.agent_id))

    def download(self, settings: Settings, file: File) -> tuple[str, bytes]:
        media = self._api(settings).fetch("media/get", media_id=file["media_id"])
        return file["name"], media.content

    def _api(self, settings: Settings) -> WeComApp:
        return WeComApp(settings.wecom_url, self.corp_id, self.secret)


@dataclass(frozen=True)
class Signed:
    msg_signature: str = ""
    timestamp: str = ""
    nonce: str = ""


def opened(app: SelfBuiltApp, signed: Signed, ciphertext: str) -> bytes:
    parts = sorted([app.token, signed.timestamp, signed.nonce, ciphertext])
    expected = hashlib.sha1("".join(parts).encode()).hexdigest()
    if not hmac.compare_digest(expected.encode(), signed.msg_signature.encode()):
        raise refused()
    try:
        plain = wecom_common.decrypt(app.aes_key, base64.b64decode(ciphertext))
    except ValueError:
        raise refused() from None
    end = 20 + int.from_bytes(plain[16:20])
    if plain[end:] != app.corp_id.encode():
        raise refused()
    return plain[20:end]


def handle(app: SelfBuiltApp, signed: Signed, body: bytes, listener: Listener) -> None:
    fields = _fields(opened(app, signed, _fields(body).get("Encrypt", "")))
    sent_at = int(signed.timestamp) if signed.timestamp.isdecimal() else 0
    is_recent = clock.now().timestamp() - sent_at < MAX_AGE.total_seconds()
    if not (is_recent and fields.get("AgentID") == str(app.agent_id)):
        raise refused()
    member = fields.get("FromUserName", "")
    address = Address(chat=member, asker=member)
    if fields.get("Event") == "template_card_event":
        if (key := fields.get("EventKey")) in ("approve", "reject"):
            code = fields.get("ResponseCode", "")
            listener.press(Press(address, fields.get("TaskId", ""), key == "approve", code))
    elif message_id := fields.get("MsgId"):
        is_image = fields.get("MsgType") == "image"
        files = [{"name": "image", "media_id": fields.get("MediaId", "")}] if is_image else []
        listener.hear(Heard(message_id, address, fields.get("Content", "").strip(), files))


def _fields(xml: bytes) -> dict[str, str]:
    from lxml import etree

    try:
        root = etree.fromstring(xml, etree.XMLParser(resolve_entities=False))
    except etree.XMLSyntaxError:
        raise refused() from None
    return {str(child.tag): child.text or "" for child in root}


def refused() -> ForbiddenError:
    return ForbiddenError(
        "That is not a call from this WeCom app. Check its Token, EncodingAESKey and AgentId."
    )
