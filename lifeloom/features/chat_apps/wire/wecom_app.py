"""A WeCom self-built app: it sends over HTTP, and WeCom calls back."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Literal

from pydantic import Field

from lifeloom.core import clock
from lifeloom.core.errors import LifeloomError
from lifeloom.core.language import marked
from lifeloom.core.settings import Settings
from lifeloom.features.chat_apps.wire import wecom_common
from lifeloom.features.chat_apps.wire.chat_app import (
    ChatApp,
    Credential,
    File,
    Letter,
    Line,
    Listener,
)
from lifeloom.features.chat_apps.wire.markup import wecom_dialect
from lifeloom.services.remote.wecom_api import WeComApp, WeComError

# For this long, WeCom drops a message that is the same as an earlier one.
DUPLICATE_CHECK = timedelta(hours=1)
_UNSEEN = "\u200b\u200c\u2060\ufeff"
_MARK_CHARACTERS = 12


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
        message: dict[str, Any] = {
            "touser": member,
            "enable_duplicate_check": 1,
            "duplicate_check_interval": int(DUPLICATE_CHECK.total_seconds()),
        }
        if content.card:
            card = wecom_common.template_card(content.card, letter.id)
            message |= {"msgtype": "template_card", "template_card": card}
        else:
            text = content.text + (_unseen_mark(letter.id) if letter.is_echo else "")
            message |= {"msgtype": "text", "text": {"content": text}}
        try:
            answer = self._call("message/send", message)
        except WeComError as error:
            if error.code == wecom_common.CARD_EXISTS:
                return ""
            raise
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
