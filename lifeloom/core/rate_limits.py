"""Limits on how much of one process a user can take."""

import threading
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

from lifeloom.core import clock
from lifeloom.core.errors import RateLimitedError


class AtOnce:
    def __init__(self, limit: int) -> None:
        self._limit, self._open, self._lock = limit, Counter[int](), threading.Lock()

    @contextmanager
    def place(self, user_id: int) -> Iterator[None]:
        with self._lock:
            if self._open[user_id] >= self._limit:
                raise RateLimitedError(
                    "You have $n of these going already. Let one end, and try again.", n=self._limit
                )
            self._open[user_id] += 1
        try:
            yield
        finally:
            with self._lock:
                self._open[user_id] -= 1


class PerMinute:
    def __init__(self, limit: int) -> None:
        self._limit, self._times, self._lock = limit, dict[int, deque[datetime]](), threading.Lock()

    def count(self, user_id: int) -> None:
        with self._lock:
            times = self._times.setdefault(user_id, deque(maxlen=self._limit))
            if len(times) == self._limit and clock.now() - times[0] < timedelta(minutes=1):
                raise RateLimitedError(
                    "That can be done $n times a minute. Wait a little.", n=self._limit
                )
            times.append(clock.now())
