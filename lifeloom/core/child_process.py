"""Work that may take much memory, or crash, runs in a child process that ends when idle."""

import os
import resource
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any
from weakref import WeakSet

from lifeloom.core import heap
from lifeloom.core.errors import LifeloomError

FIRST, USUAL, LAST = range(3)
_RANK = ContextVar("rank", default=USUAL)
_ALL = WeakSet["ChildProcess"]()


@contextmanager
def asking(rank: int) -> Iterator[None]:
    """This thread's questions wait for at most one of a later rank."""
    token = _RANK.set(rank)
    try:
        yield
    finally:
        _RANK.reset(token)


def end_idle_children() -> None:
    """For their memory. A later question starts another."""
    for each in list(_ALL):
        each.end_if_idle()


class ChildProcess:
    """Asks `module`, which calls `serve`, one question at a time."""

    def __init__(
        self, module: str, stopped: Callable[[], LifeloomError], idle_seconds: float = 30
    ) -> None:
        self._module, self._stopped, self._idle_seconds = module, stopped, idle_seconds
        self._turns = [threading.Lock() for _ in (FIRST, USUAL, LAST)]
        # Separate from `_turns`, so that `close` does not wait for a long answer.
        self._state = threading.Lock()
        self._child: _Child | None = None
        self._closings = 0
        _ALL.add(self)

    def ask(self, *question: object) -> Any:
        """Raises the child's `LifeloomError`, or `stopped` if it ends without an answer."""
        closings = self._closings
        with ExitStack() as turns:
            for turn in self._turns[_RANK.get() :: -1]:  # each rank queues to join the one before
                turns.enter_context(turn)
            # The second try covers a child that died, or left for idleness just as it was asked.
            for _ in range(2):
                with self._state:
                    if closings != self._closings:
                        break
                    child = self._child = self._child or _Child(self._module, self._idle_seconds)
                try:
                    return child.ask(question)
                except (EOFError, OSError):
                    child.stop()
                    self._child = None
        raise self._stopped()

    def end_if_idle(self) -> None:
        if self._turns[FIRST].acquire(blocking=False):
            with self._state:
                child, self._child = self._child, None
            self._turns[FIRST].release()
            if child:
                child.stop()

    def close(self) -> None:
        """End the child now and fail the questions under way. A later one starts another."""
        with self._state:
            self._closings += 1
            child, self._child = self._child, None
        if child:
            child.stop()


class _Child:
    def __init__(self, module: str, idle_seconds: float) -> None:
        self._connection, theirs = Pipe()
        # Not multiprocessing's spawn, which imports the parent's main module again in the child.
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-m", module, str(theirs.fileno()), str(idle_seconds)],
                cwd=Path(__file__).parents[2],
                stdin=subprocess.PIPE,
                pass_fds=[theirs.fileno()],
            )
        threading.Thread(target=self._reap, daemon=True).start()

    def ask(self, question: tuple[object, ...]) -> Any:
        self._connection.send(question)
        answer, failure = self._connection.recv()
        if failure:
            error, template, values = failure
            raise error(template, **values)
        return answer

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()

    def _reap(self) -> None:
        self._process.wait()
        if self._process.stdin:
            self._process.stdin.close()


def serve(answer: Callable[..., object], max_bytes: int | None = None) -> None:
    """The child's side. Its arguments are the connection's descriptor and the idle seconds."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a dump would hold the text in clear
    if max_bytes:
        with suppress(ValueError):  # a lower limit is set already, or the system has none
            resource.setrlimit(resource.RLIMIT_DATA, (max_bytes, max_bytes))
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    connection = Connection(int(sys.argv[1]))
    with suppress(EOFError, ConnectionError):
        while connection.poll(float(sys.argv[2])):
            try:
                connection.send((answer(*connection.recv()), None))
            except LifeloomError as error:
                connection.send((None, (type(error), error.template, error.values)))
            if not connection.poll(0.05):
                heap.trim()


def _exit_with_parent() -> None:
    """The parent holds our standard input open, so it closes however the parent ends."""
    os.read(0, 1)
    os._exit(0)
