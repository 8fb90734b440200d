"""A smart bot's long connection: commands, their acknowledgements, and the heartbeat."""

import json
import logging
import queue
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from websockets.exceptions import ConnectionClosed, WebSocketException
from websockets.sync.client import ClientConnection, connect

from lifeloom.core.errors import LifeloomError, UncertainError
from lifeloom.core.logs import describe
from lifeloom.features.chat_apps.wire.chat_app import lost
from lifeloom.features.chat_apps.wire.wecom_common import waiting_if_busy
from lifeloom.services.remote.calls import WaitError, unanswered
from lifeloom.services.remote.wecom_api import WeComError, refusal

PING_SECONDS = 30
ACK_SECONDS = 10
EVICTED_SECONDS = 60  # or two programs would take the bot from each other without pause

type Frame = dict[str, Any]
type OnFrame = Callable[["Socket", Frame], None]

log = logging.getLogger(__name__)


class Socket:
    def __init__(self, connection: ClientConnection, on_frame: OnFrame) -> None:
        self._connection, self._on_frame = connection, on_frame
        self._acks: dict[str, queue.SimpleQueue[Frame | None]] = {}
        self._ended: WaitError | None = None
        self._pinged = time.monotonic()

    def call(self, command: str, body: Frame | None = None, request_id: str = "") -> None:
        request_id = request_id or f"{command}_{uuid.uuid4().hex}"
        frame: Frame = {"cmd": command, "headers": {"req_id": request_id}}
        frame |= {"body": body} if body else {}
        acks = self._acks[request_id] = queue.SimpleQueue()
        try:
            if self._ended:
                raise lost("WeCom")
            self._connection.send(json.dumps(frame, ensure_ascii=False))
            ack = acks.get(timeout=ACK_SECONDS)
        except (ConnectionClosed, queue.Empty):
            # A late acknowledgement would pass for that of the next reply to the same message.
            self._ended, ack = self._ended or lost("WeCom"), None
        finally:
            self._acks.pop(request_id, None)
        if ack is None:
            raise unanswered("WeCom")
        with waiting_if_busy():
            if ack.get("errcode"):
                raise refusal(ack)

    def check(self) -> None:
        if time.monotonic() - self._pinged >= PING_SECONDS:
            self._pinged = time.monotonic()
            try:
                self.call("ping")
            except LifeloomError:
                self._ended = self._ended or lost("WeCom")
        if self._ended:
            raise self._ended

    def read(self) -> None:
        # Messages keep their order, and a press, which has five seconds, does not wait for them.
        with ThreadPoolExecutor(1) as messages, ThreadPoolExecutor(1) as events:
            with suppress(ConnectionClosed):
                for data in self._connection:
                    with suppress(ValueError, KeyError, TypeError, AttributeError):  # not a frame
                        self._route(json.loads(data), messages, events)
            self._ended = self._ended or lost("WeCom")
            for acks in list(self._acks.values()):
                acks.put(None)

    def _route(
        self, frame: Frame, messages: ThreadPoolExecutor, events: ThreadPoolExecutor
    ) -> None:
        if frame.get("cmd") == "aibot_msg_callback":
            messages.submit(self._handle, frame)
        elif frame.get("cmd") != "aibot_event_callback":
            self._acks[frame["headers"]["req_id"]].put(frame)
        elif frame["body"]["event"]["eventtype"] == "disconnected_event":
            self._ended = WaitError(
                "Another program connected as this bot, and WeCom allows only one. Stop it, or "
                "give Lifeloom a bot of its own."
            ).after(EVICTED_SECONDS)
        else:
            events.submit(self._handle, frame)

    def _handle(self, frame: Frame) -> None:
        try:
            self._on_frame(self, frame)
        except Exception as error:  # noqa: BLE001 - the next frame may be sound
            log.warning("a WeCom frame was not handled: %s", describe(error))


@contextmanager
def subscribed(url: str, bot_id: str, secret: str, on_frame: OnFrame) -> Iterator[Socket]:
    with ExitStack() as stack:
        try:
            # WeCom wants its own `ping`, and need not answer the protocol's.
            opening = connect(url, ping_interval=None, close_timeout=1, compression=None)
            socket = Socket(stack.enter_context(opening), on_frame)
            threading.Thread(target=socket.read, name="wecom", daemon=True).start()
            socket.call("aibot_subscribe", {"bot_id": bot_id, "secret": secret})
        except (OSError, WebSocketException, UncertainError):
            raise lost("WeCom") from None
        except WeComError as error:
            raise LifeloomError(
                "WeCom refused the bot (error $code). Copy its Bot ID and Secret again, and check "
                "that it uses the long connection.",
                code=error.code,
            ) from None
        yield socket
