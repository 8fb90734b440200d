"""What the fake chat services share: what each chat shows, and faults to inject."""

import threading
import time
import uuid
from collections import defaultdict
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from socket import SHUT_RDWR

from websockets.sync.server import serve

from tests.harness.servers import FakeService


@dataclass
class Bubble:
    chat: str
    text: str = ""
    thread: str = ""
    buttons: list = field(default_factory=list)
    card_id: str = ""
    status: str = ""
    is_finished: bool = True
    extra: dict = field(default_factory=dict)
    at: float = field(default_factory=time.monotonic)


def unique():
    return uuid.uuid4().hex[:16]


class FakeChat(FakeService):
    """Subclasses define `write`, `repeat`, `press` and `credentials`."""

    def __enter__(self):
        self.lock, self.socket = threading.RLock(), None
        self.reset()
        self._sockets = serve(self.converse, "127.0.0.1", 0, ping_interval=None, close_timeout=1)
        self.socket_url = f"ws://127.0.0.1:{self._sockets.socket.getsockname()[1]}"
        threading.Thread(target=self._sockets.serve_forever, daemon=True).start()
        return super().__enter__()

    def __exit__(self, *error):
        self.drop()
        self._sockets.shutdown()
        super().__exit__(*error)

    def reset(self):
        """A new bot, with nothing said yet."""
        self.drop()
        self.id, self.secret = unique(), unique()
        self.bubbles, self.files, self.violations = [], {}, []
        self.ack_seconds, self.connections = [], 0
        self.faults = []  # for the next sends: "lose answer", "lose request", "busy" or "refuse"
        self.on_shown = lambda bubble: None
        self.restart_minute()

    def restart_minute(self):
        self._sent = defaultdict(list)

    def converse(self, socket):
        raise NotImplementedError

    def drop(self):
        """Cut the connection without a goodbye."""
        socket, self.socket = self.socket, None
        if socket:
            with suppress(OSError):
                socket.socket.shutdown(SHUT_RDWR)

    def show(self, bubble):
        self.bubbles.append(bubble)
        self.on_shown(bubble)

    def texts(self, chat):
        return [b.text for b in self.bubbles if b.chat == chat and b.is_finished and not b.card_id]

    def cards(self, chat):
        return [b for b in self.bubbles if b.chat == chat and b.card_id]

    def direct(self, member):
        return member

    def require(self, holds, rule):
        if not holds:
            self.violations.append(rule)
        return holds

    def within_rate(self, chat, most):
        now = time.monotonic()
        self._sent[chat] = [*(at for at in self._sent[chat] if at > now - 60), now]
        return self.require(len(self._sent[chat]) <= most, "too many messages a minute")

    def next_fault(self):
        return self.faults.pop(0) if self.faults else None

    @contextmanager
    def timed(self):
        began = time.monotonic()
        yield
        self.ack_seconds.append(time.monotonic() - began)
