"""File writes that survive a power cut."""

import ctypes
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PARTIAL = ".partial-"  # starts the name of a file that is being written


def write_durably(path: Path, data: bytes, *, replace: bool = True) -> None:
    """Write a private file, whole or not at all. Without `replace`, an existing file raises."""
    make_folder(path.parent)
    with tempfile.NamedTemporaryFile(
        dir=path.parent, prefix=PARTIAL, delete_on_close=False
    ) as partial:
        partial.write(data)
        partial.flush()
        os.fsync(partial.fileno())
        (os.replace if replace else os.link)(partial.name, path)
    sync_folder(path.parent)


def make_folder(folder: Path) -> None:
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
        sync_folder(folder.parent)


def sync_folder(folder: Path) -> None:
    with _opened(folder) as descriptor:
        os.fsync(descriptor)


def sync_disk(folder: Path) -> None:
    """The folder's whole file system: far faster than a sync for each of many new files."""
    if sys.platform != "linux":
        os.sync()
        return
    with _opened(folder) as descriptor:
        if ctypes.CDLL(None, use_errno=True).syncfs(descriptor):
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def uncache(descriptor: int) -> None:
    """Start writing a file to the disk, and drop from memory what is there already."""
    if hasattr(os, "posix_fadvise"):
        os.posix_fadvise(descriptor, 0, 0, os.POSIX_FADV_DONTNEED)


@contextmanager
def _opened(folder: Path) -> Iterator[int]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
