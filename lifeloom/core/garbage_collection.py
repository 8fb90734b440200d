"""Keeps Python's garbage collector off what lives as long as the process."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def quick_imports() -> Iterator[None]:
    """Searching modules for garbage, as they load and again at exit, is a third of their cost."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
