"""Has exactly one process hold each bot.

The claim is an advisory lock on the connection that also listens for news, so it ends with the
process, and another takes the bot over. With no bot set up, nothing runs.
"""

import logging
import threading
import time
from typing import Any
from uuid import UUID

import psycopg
from sqlmodel import select

from lifeloom.core.app import SYSTEM, App
from lifeloom.core.database import CHANNEL, connect
from lifeloom.core.logs import describe
from lifeloom.features.chat_apps.bot_connection import Holder
from lifeloom.features.chat_apps.bots import CHANGED_TOPIC
from lifeloom.features.chat_apps.models import Bot, shared_label
from lifeloom.features.chat_apps.outgoing import WAKE_TOPIC
from lifeloom.services.gateway import approvals

TAKEOVER_SECONDS = 2
REVIEW_SECONDS = 30
STOP_SECONDS = 5
# The server must notice a machine that vanished, or its locks would stay for hours.
_KEEP_ALIVE = (
    "SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3"
)

log = logging.getLogger(__name__)


class Keeper:
    def __init__(self, app: App) -> None:
        self._app = app
        self._holders: dict[UUID, Holder] = {}
        self._thread: threading.Thread | None = None
        self._starting = threading.Lock()
        self._changed, self._stopped = threading.Event(), threading.Event()

    def wake(self) -> None:
        """Call it at the start, and whenever bots may have changed."""
        with self._starting:
            self._changed.set()
            if self._thread is None:
                self._thread = threading.Thread(target=self._run, name="bots", daemon=True)
                self._thread.start()

    def stop(self) -> None:
        self._stopped.set()
        if thread := self._thread:
            thread.join(STOP_SECONDS)

    def _run(self) -> None:
        while not self._stopped.is_set():
            try:
                if self._bots():
                    with connect(self._app.database_url) as connection:
                        self._keep(connection)
            except Exception as error:  # noqa: BLE001 - the database will be back
                log.warning("the bots are not held: %s", describe(error))
                self._stopped.wait(1)
                continue
            with self._starting:
                if not self._changed.is_set():
                    self._thread = None
                    return

    def _bots(self) -> dict[UUID, Bot]:
        self._changed.clear()
        with self._app.transaction(SYSTEM) as system:
            return {bot.id: bot for bot in system.exec(select(Bot))}

    def _keep(self, connection: psycopg.Connection[Any]) -> None:
        connection.execute(f"{_KEEP_ALIVE}; LISTEN {CHANNEL}")
        try:
            while not self._stopped.is_set() and (bots := self._bots()):
                self._claim(connection, bots)
                holds_all = len(self._holders) == len(bots)
                self._listen(connection, REVIEW_SECONDS if holds_all else TAKEOVER_SECONDS)
        finally:
            for holder in self._holders.values():
                holder.stop()
            while self._holders:
                self._holders.popitem()[1].join()

    def _claim(self, connection: psycopg.Connection[Any], bots: dict[UUID, Bot]) -> None:
        def lock(function: str, bot_id: UUID) -> bool:
            label = shared_label(self._app, "holder", bot_id)
            return connection.execute(f"SELECT {function}(%s)", [label]).fetchone() == (True,)

        connection.execute("SELECT")  # fails if the connection, and so every lock, is gone
        for bot_id, holder in list(self._holders.items()):
            if bot_id not in bots or bots[bot_id].revision != holder.bot.revision:
                self._holders.pop(bot_id).stop()
                if bot_id in bots:  # it must have stopped sending before the next one starts
                    holder.join()
                lock("pg_advisory_unlock", bot_id)
        for bot_id, bot in bots.items():
            if bot_id not in self._holders and lock("pg_try_advisory_lock", bot_id):
                self._holders[bot_id] = Holder(self._app, bot)
                self._holders[bot_id].start()

    def _listen(self, connection: psycopg.Connection[Any], seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline and not (
            self._stopped.is_set() or self._changed.is_set()
        ):
            for notice in connection.notifies(timeout=0.5, stop_after=1):
                topic = notice.payload.partition(" ")[2]
                if topic == CHANGED_TOPIC:
                    self._changed.set()
                for bot_id, holder in self._holders.items():
                    if topic in (approvals.TOPIC, f"{WAKE_TOPIC}{bot_id}"):
                        holder.wake(for_cards=topic == approvals.TOPIC)
