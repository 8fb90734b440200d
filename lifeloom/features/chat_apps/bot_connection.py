"""Holds one bot's connection open, and sends through it."""

import contextlib
import threading
import time
from collections.abc import Callable
from datetime import timedelta
from uuid import UUID

from lifeloom.core import clock, failures
from lifeloom.core.app import SYSTEM, App
from lifeloom.core.errors import LifeloomError
from lifeloom.features.chat_apps import bots, cards, sending
from lifeloom.features.chat_apps.models import Bot
from lifeloom.features.chat_apps.receiving import Reception
from lifeloom.features.chat_apps.wire.chat_app import Card, Heard, Line, Press
from lifeloom.services.remote.calls import WaitError

CHECK_SECONDS = 0.5
FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 0.5, 60
PAUSE_AFTER_SUCCESS_SECONDS = 2
STEADY_SECONDS = 10  # a connection that lasted this long is opened again without delay
STORE_PATIENCE_SECONDS = 120
PRUNE_SECONDS = 24 * 3600
KEPT = timedelta(days=31)  # longer than a request can wait for its decision


class Holder(threading.Thread):
    def __init__(self, app: App, bot: Bot) -> None:
        super().__init__(name="bot", daemon=True)
        self._app, self.bot, self._reception = app, bot, Reception(app, bot)
        self._stopped, self._woken, self._decided = (threading.Event() for _ in range(3))

    def wake(self, *, for_cards: bool = False) -> None:
        if for_cards:
            self._decided.set()
        self._woken.set()

    def stop(self) -> None:
        self._stopped.set()
        self._woken.set()

    def hear(self, heard: Heard) -> None:
        _patiently(lambda: self._reception.hear(heard))

    def press(self, press: Press) -> tuple[Card, bool]:
        return _patiently(lambda: self._reception.press(press))

    def run(self) -> None:
        pause = FIRST_PAUSE_SECONDS
        while not self._stopped.is_set():
            began = time.monotonic()
            try:
                with self.bot.service.connect(self._app.settings, self) as line:
                    bots.note_state(self._app, self.bot, "connected")
                    pause = min(pause, PAUSE_AFTER_SUCCESS_SECONDS)
                    self._serve(line)
                return
            except LifeloomError as error:
                fault = error
            except Exception as error:  # noqa: BLE001 - it must come back from anything
                fault = failures.unexpected("a bot's connection", error)
            with contextlib.suppress(Exception):  # the database may be what failed
                bots.note_state(self._app, self.bot, "failing", fault)
            pause = FIRST_PAUSE_SECONDS if time.monotonic() - began > STEADY_SECONDS else pause
            self._stopped.wait((fault.seconds if isinstance(fault, WaitError) else None) or pause)
            pause = min(2 * pause, LONGEST_PAUSE_SECONDS)

    def _serve(self, line: Line) -> None:
        self.wake(for_cards=True)
        due_at, pruned = None, time.monotonic() - PRUNE_SECONDS
        while not self._stopped.is_set():
            line.check()
            if time.monotonic() - pruned >= PRUNE_SECONDS:
                pruned = time.monotonic()
                prune(self._app, self.bot.id)
            if not (self._woken.wait(CHECK_SECONDS) or (due_at and due_at <= clock.now())):
                continue
            self._woken.clear()
            if self._decided.is_set():
                self._decided.clear()
                cards.follow_decisions(self._app, self.bot)
            firsts = sending.next_in_line(self._app, self.bot)
            due_at = min((row.due_at for row in firsts), default=None)
            for row in firsts:
                if row.due_at <= clock.now() and not self._stopped.is_set():
                    line.check()
                    sending.post(self._app, self.bot, line, row)
                    self.wake(for_cards=row.stage is not None)


def _patiently[T](store: Callable[[], T]) -> T:
    """A smart bot's frames are not sent again, so they outwait a restart of the database."""
    deadline = time.monotonic() + STORE_PATIENCE_SECONDS
    while True:
        try:
            return store()
        except Exception as error:
            if not failures.is_outage(error) or time.monotonic() > deadline:
                raise
        time.sleep(1)


def prune(app: App, bot_id: UUID) -> None:
    old = bot_id, clock.now() - KEPT
    with app.transaction(SYSTEM) as system:
        for table, rule in {
            "incoming": "content IS NULL",
            "outgoing": "state NOT IN ('queued', 'sending')",
            "link_codes": "true",
        }.items():
            system.sql(
                f"DELETE FROM {table} WHERE bot_id = %s AND created_at < %s AND {rule}", *old
            )
