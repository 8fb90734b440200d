"""Reading a file takes up to ten times its size in memory, so large ones take turns."""

import fcntl
import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from datetime import timedelta
from pathlib import Path

from lifeloom.core import child_process, clock, heap
from lifeloom.core.errors import PostponedError
from lifeloom.core.upload_limits import MAX_UPLOAD_BYTES
from lifeloom.services.events.models import Upload

LARGE_BYTES = 10 * 1024 * 1024
WAIT_SECONDS = 5  # then the thread is free for other work
PATIENCE = timedelta(minutes=2)  # of a file, while other large ones are still coming in

_turn = threading.Lock()
_next = threading.Lock()  # held by the one that is next, so that nobody slips in before it
_has_turn = ContextVar("has_turn", default=False)


@contextmanager
def turn_for(home: Path, upload: Upload) -> Iterator[None]:
    """A file past `MAX_UPLOAD_BYTES` needs none: it is read a part at a time."""
    if not LARGE_BYTES < upload.size <= MAX_UPLOAD_BYTES:
        yield
        return
    gives_way = clock.now() - upload.created_at < PATIENCE and _is_receiving(home)
    if gives_way or not _take(WAIT_SECONDS):
        raise PostponedError("Another large file is being read. This one follows by itself.")
    with ExitStack() as after:
        after.callback(_give_back)
        after.callback(_has_turn.reset, _has_turn.set(True))
        yield


def pause() -> None:
    """Let a waiting file go first. For a long reader, at points where it holds little."""
    if _has_turn.get() and _next.locked():
        _give_back()
        _take(-1)


@contextmanager
def receiving(home: Path) -> Iterator[None]:
    """For the API, while it has a large body. Workers on the same home hold back meanwhile."""
    with ExitStack() as held:
        with suppress(OSError):  # a file system without locks
            held.enter_context(_locked(home, fcntl.LOCK_SH))
        yield


def _is_receiving(home: Path) -> bool:
    try:
        with _locked(home, fcntl.LOCK_EX | fcntl.LOCK_NB):
            return False
    except OSError as error:
        return isinstance(error, BlockingIOError)


@contextmanager
def _locked(folder: Path, how: int) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, how)
        yield
    finally:
        os.close(descriptor)


def _take(seconds: float) -> bool:
    if not _next.acquire(timeout=seconds):
        return False
    is_taken = _turn.acquire(timeout=seconds)
    _next.release()
    if is_taken:
        child_process.end_idle_children()
    return is_taken


def _give_back() -> None:
    heap.trim()
    _turn.release()
