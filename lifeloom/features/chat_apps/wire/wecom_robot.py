"""A WeCom group robot, which only posts."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from datetime import timedelta
from typing import ClassVar, Literal
from urllib.parse import parse_qs

from pydantic import Field

from lifeloom.core.errors import InvalidError
from lifeloom.core.language import marked
from lifeloom.core.settings import Settings
from lifeloom.features.chat_apps.wire.chat_app import ChatApp, Credential, Letter, Line, Listener
from lifeloom.features.chat_apps.wire.markup import wecom_dialect
from lifeloom.features.chat_apps.wire.wecom_common import waiting_if_busy
from lifeloom.services.remote import wecom_api


@dataclass(frozen=True)
class _Line(Line):
    url: str
    key: str

    def send(self, letter: Letter) -> str:
        self.post(letter.content.text)
        return ""

    def post(self, text: str) -> None:
        message = {"msgtype": "markdown", "markdown": {"content": text}}
        with waiting_if_busy():
            wecom_api.request(self.url, "webhook/send", message, {"key": self.key})


class GroupRobot(ChatApp):
    title = marked("WeCom group robot")
    dialect = wecom_dialect(4096, has_markdown=True)
    listens = False
    rates: ClassVar = {timedelta(minutes=1): 20}

    kind: Literal["wecom_robot"]
    webhook: Credential = Field(title=marked("Webhook address"))

    def identify(self, settings: Settings) -> tuple[str, str]:
        key = self._line(settings).key
        return key, f"…{key[-4:]}"

    def verify(self, settings: Settings, greeting: str) -> None:
        self._line(settings).post(greeting)

    def connect(self, settings: Settings, listener: Listener) -> AbstractContextManager[Line]:
        return nullcontext(self._line(settings))

    def _line(self, settings: Settings) -> _Line:
        """Only the key is taken from the address, so nothing but WeCom is ever called."""
        if not (keys := parse_qs(self.webhook.partition("?")[2]).get("key")):
            raise InvalidError("That address has no key=… in it. Copy the robot's whole address.")
        return _Line(settings.wecom_url, keys[0])
