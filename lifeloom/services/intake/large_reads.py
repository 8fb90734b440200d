"""Reading a file takes up to ten times its size in memory, so large ones take turns."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from lifeloom.core import child_process, heap
from lifeloom.core.errors import PostponedError
from lifeloom.core.upload_limits import MAX_UPLOAD_BYTES

LARGE_BYTES = 10 * 1024 * 1024
WAIT_SECONDS = 5  # then the thread is free for other work
# A file that takes longer, such as a scanned book, is past its peak and lets the next begin.
TURN_SECONDS = 60
AT_ONCE = 3

_began: list[float] = []
_changed = threading.Condition()


@contextmanager
def turn_for(size: int) -> Iterator[None]:
    """A file past `MAX_UPLOAD_BYTES` needs none: it is read a part at a time."""
    if not LARGE_BYTES < size <= MAX_UPLOAD_BYTES:
        yield
        return
    with _changed:
        if not _changed.wait_for(_is_free, WAIT_SECONDS):
            raise PostponedError("Another large file is being read. This one follows by itself.")
        _began.append(began := time.monotonic())
    try:
        child_process.end_idle_children()
        yield
    finally:
        heap.trim()
        with _changed:
            _began.remove(began)
            _changed.notify()


def _is_free() -> bool:
    return not _began or (len(_began) < AT_ONCE and time.monotonic() - _began[-1] >= TURN_SECONDS)
