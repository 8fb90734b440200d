"""Counters for Prometheus. Each process adds its own to one table, so any API has the totals.

A label's value comes from the code, never from a user, and nothing is counted by user.
"""

import asyncio
import threading
import time
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from sqlalchemy import Engine
from sqlalchemy.exc import SQLAlchemyError

from lifeloom.core.app import SYSTEM
from lifeloom.core.database import begin

FLUSH_SECONDS = 10
BOUNDS = (0.01, 0.05, 0.25, 1, 5, 30, 120, float("inf"))
SUM = -1  # in place of a bucket's number

_unsaved = defaultdict[tuple[str, tuple[str, ...], int], float](float)
_lock = threading.Lock()


@dataclass(frozen=True)
class _Metric:
    name: str
    about: str
    labels: tuple[str, ...]


class Counter(_Metric):
    def add(self, *labels: str, amount: float = 1) -> None:
        with _lock:
            _unsaved[self.name, labels, SUM] += amount


class Histogram(_Metric):
    def observe(self, *labels: str, seconds: float) -> None:
        with _lock:
            _unsaved[self.name, labels, SUM] += seconds
            _unsaved[self.name, labels, bisect_left(BOUNDS, seconds)] += 1

    @contextmanager
    def timing(self, *labels: str) -> Iterator[None]:
        """Adds a last label: `done`, or `failed` if the block raises."""
        started, outcome = time.monotonic(), "failed"
        try:
            yield
            outcome = "done"
        finally:
            self.observe(*labels, outcome, seconds=time.monotonic() - started)


REQUESTS = Histogram(
    "http_request_seconds", "Time until an answer begins.", ("method", "route", "status")
)
JOBS = Histogram("job_seconds", "Attempts at background work.", ("kind", "outcome"))
MODEL_CALLS = Histogram("model_call_seconds", "Calls to language models.", ("feature", "outcome"))
TOKENS = Counter("model_tokens", "Tokens that model calls used.", ("feature", "direction"))
PASSWORDS = Counter("password_checks", "Attempts to sign in by password.", ("outcome",))
CHECKS = Counter("worker_checks", "Each worker checks Temporal once a minute.", ("outcome",))
ALL = (REQUESTS, JOBS, MODEL_CALLS, TOKENS, PASSWORDS, CHECKS)


def flush(engine: Engine) -> None:
    with _lock:
        taken = sorted(_unsaved.items())  # in one order, so that processes cannot deadlock
        _unsaved.clear()
    if not taken:
        return
    try:
        with engine.begin() as connection:
            begin(connection, SYSTEM)
            connection.exec_driver_sql(
                "INSERT INTO counters VALUES (%s, %s, %s, %s) ON CONFLICT (name, labels, bucket) "
                "DO UPDATE SET value = counters.value + excluded.value",
                [(name, list(labels), bucket, value) for (name, labels, bucket), value in taken],
            )
    except SQLAlchemyError:
        with _lock:
            for key, value in taken:
                _unsaved[key] += value
        raise


async def keep_flushing(engine: Engine) -> None:
    while True:
        await asyncio.sleep(FLUSH_SECONDS)
        with suppress(SQLAlchemyError):  # the counts wait for the database
            await asyncio.to_thread(flush, engine)
