"""A WeCom smart bot, which needs no public address."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from email.message import Message
from functools import partial
from typing import TYPE_CHECKING, Any, Literal
from urllib.parse import unquote

from pydantic import Field

from lifeloom.core import clock
from lifeloom.core.language import marked
from lifeloom.core.settings import Settings
from lifeloom.features.chat_apps.wire import chat_app, wecom_common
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
from lifeloom.services.remote.wecom_api import WeComError

if TYPE_CHECKING:
    from lifeloom.features.chat_apps.wire.wecom_socket import Frame, Socket

# WeCom's are six minutes and 24 hours. It can drop a late change to a stream without an error.
STREAM_LIFE = timedelta(minutes=5)
TICKET_LIFE = timedelta(hours=23)
_MENTION = re.compile(r"^@\S+\s*")


@dataclass(frozen=True)
class _Line(Line):
    socket: "Socket"

    def check(self) -> None:
        self.socket.check()

    def can_repeat(self, letter: Letter) -> bool:
        """A stream's id names one bubble, and a card's id one card."""
        if stream := _stream_of(letter):
            return clock.now() - stream[1] < STREAM_LIFE + timedelta(seconds=45)
        return letter.content.card is not None

    def send(self, letter: Letter) -> str:
        content, address = letter.content, letter.address
        if stream := _stream_of(letter):
            piece = {"id": stream[0], "content": content.text, "finish": content.kind != "wait"}
            try:
                reply = {"msgtype": "stream", "stream": piece}
                self.socket.call("aibot_respond_msg", reply, address.ticket)
                return ""
            except WeComError:  # the ticket is no longer good, so it goes as a new message
                if letter.is_repeat or content.kind == "wait":
                    raise
        to = {"chatid": address.chat, "chat_type": 1 + address.is_group}
        send = partial(self.socket.call, "aibot_send_msg")
        wecom_common.deliver(lambda body: send(to | body), letter, "markdown", content.text)
        return ""


def _stream_of(letter: Letter) -> tuple[str, datetime] | None:
    """A reply's stream and when it began. It is the same on every try."""
    ticket, asked_at = letter.address.ticket, letter.address.asked_at
    if letter.content.card or not asked_at or letter.first_tried_at - asked_at > TICKET_LIFE:
        return None
    takes_over = letter.content.ends_wait and letter.first_tried_at - asked_at < STREAM_LIFE
    if takes_over or letter.content.kind == "wait":
        return hashlib.sha256(ticket.encode()).hexdigest()[:32], asked_at
    return letter.id, letter.first_tried_at


def _on_frame(listener: Listener, socket: "Socket", frame: "Frame") -> None:
    body, ticket = frame["body"], frame["headers"]["req_id"]
    member, is_group = body["from"]["userid"], body.get("chattype") == "group"
    address = Address(
        chat=body["chatid"] if is_group else member,
        is_group=is_group,
        asker=member,
        ticket=ticket,
        asked_at=clock.now(),
    )
    if "event" not in body:
        listener.hear(_heard(body, address))
        return
    event = body["event"].get("template_card_event", body["event"])
    if (key := event.get("event_key")) in ("approve", "reject"):
        card, is_for_all = listener.press(Press(address, event["task_id"], key == "approve"))
        update = {
            "response_type": "update_template_card",
            "template_card": wecom_common.template_card(card, event["task_id"]),
        }
        only = {} if is_for_all else {"userids": [member]}
        socket.call("aibot_respond_update_msg", update | only, ticket)


def _heard(body: dict[str, Any], address: Address) -> Heard:
    texts, files = [], []
    for item in body["mixed"]["msg_item"] if body["msgtype"] == "mixed" else [body]:
        kind = item["msgtype"]
        if kind in ("text", "voice"):  # speech arrives written out
            texts.append(item[kind].get("content", ""))
        elif kind in ("image", "file"):
            files.append({"name": kind, "url": item[kind]["url"], "key": item[kind]["aeskey"]})
    text = "\n".join(texts).strip()
    return Heard(
        body["msgid"], address, _MENTION.sub("", text) if address.is_group else text, files
    )


class SmartBot(ChatApp):
    title = marked("WeCom smart bot")
    dialect = wecom_dialect(20_480, has_markdown=True)
    card_characters = wecom_common.CARD_CHARACTERS
    shows_wait = True
    rates = wecom_common.RATES

    kind: Literal["wecom_bot"]
    bot_id: Credential = Field(title="Bot ID")
    secret: Credential = Field(title="Secret")

    def identify(self, settings: Settings) -> tuple[str, str]:
        return self.bot_id, f"…{self.bot_id[-6:]}"

    def verify(self, settings: Settings, greeting: str) -> None:
        from lifeloom.features.chat_apps.wire.wecom_socket import subscribed

        with subscribed(settings.wecom_bot_url, self.bot_id, self.secret, lambda *_: None):
            pass

    @contextmanager
    def connect(self, settings: Settings, listener: Listener) -> Iterator[Line]:
        from lifeloom.features.chat_apps.wire.wecom_socket import subscribed

        on_frame = partial(_on_frame, listener)
        with subscribed(settings.wecom_bot_url, self.bot_id, self.secret, on_frame) as socket:
            yield _Line(socket)

    def download(self, settings: Settings, file: File) -> tuple[str, bytes]:
        data, headers = chat_app.fetch(file["url"])
        described = Message()  # only the download tells a file's name
        described["content-disposition"] = headers.get("content-disposition", "")
        try:
            name = unquote(described.get_filename(file["name"]))
            return name, wecom_common.decrypt(file["key"], data)
        except ValueError:
            raise chat_app.not_downloaded() from None
