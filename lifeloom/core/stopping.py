"""Stopping work that runs in another thread, even while it waits for a server."""

import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any

import httpx2


class StoppedError(Exception):
    """The user stopped the work."""


class Stop:
    def __init__(self) -> None:
        self.is_set = False
        self._waited_on: set[socket.socket] = set()
        self._lock = threading.Lock()

    def set(self) -> None:
        """From any thread."""
        with self._lock:
            self.is_set = True
            for each in self._waited_on:
                with suppress(OSError):  # not `SSLSocket`'s own, which races with a read
                    socket.socket.shutdown(each, socket.SHUT_RDWR)

    def check(self) -> None:
        if self.is_set:
            raise StoppedError

    @contextmanager
    def heeded(self) -> Iterator[None]:
        """In this block it is the stop of `check_stop` and of `make_stoppable`'s clients."""
        token = _HEEDED.set(self)
        try:
            yield
        finally:
            _HEEDED.reset(token)

    @contextmanager
    def cutting(self, connection: socket.socket) -> Iterator[None]:
        with self._lock:
            self.check()
            self._waited_on.add(connection)
        try:
            yield
        finally:
            with self._lock:
                self._waited_on.remove(connection)
            self.check()  # in place of the broken connection's error


_HEEDED = ContextVar[Stop | None]("stop", default=None)


def check_stop() -> None:
    if stop := _HEEDED.get():
        stop.check()


def make_stoppable(client: httpx2.Client) -> None:
    """A stop then closes the connection that its work is waiting on."""
    if _trace_connections not in (hooks := client.event_hooks["request"]):
        hooks.append(_trace_connections)


def _trace_connections(request: httpx2.Request) -> None:
    request.extensions["trace"] = _on_trace


def _on_trace(event: str, facts: dict[str, Any]) -> None:
    """A connection outlives its request, so each read and write looks for the stop anew."""
    if event.endswith((".connect_tcp.complete", ".start_tls.complete")):
        stream = facts["return_value"]
        connection = stream.get_extra_info("socket")
        stream.read = _stoppable(stream.read, connection)
        stream.write = _stoppable(stream.write, connection)


def _stoppable[**P, T](transfer: Callable[P, T], connection: socket.socket) -> Callable[P, T]:
    def run(*arguments: P.args, **options: P.kwargs) -> T:
        with (_HEEDED.get() or Stop()).cutting(connection):
            return transfer(*arguments, **options)

    return run
