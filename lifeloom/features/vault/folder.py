"""Lists and opens the files of a vault. No link is followed, so nothing outside it is touched."""

import os
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, NamedTuple

from lifeloom.core.errors import InvalidError, TooLargeError
from lifeloom.features.vault.markdown import SUFFIXES
from lifeloom.services.events.stream import MAX_TEXT_CHARACTERS

MAX_ENTRIES = 1_000_000
MAX_NOTE_BYTES = MAX_TEXT_CHARACTERS
_NOT_NOTES = ("node_modules", "@eaDir", "#recycle")


class Stamp(NamedTuple):
    """Changes whenever the file does."""

    size: int
    modified: int
    changed: int


@dataclass
class Listing:
    stamps: dict[str, Stamp] = field(default_factory=dict)  # by path from the top
    inodes: dict[str, int] = field(default_factory=dict)
    closed: tuple[str, ...] = ()  # folders that could not be listed, each ending in a slash


def scan(root: Path) -> Listing:
    """Opens no file. Hidden files and folders, such as .obsidian and .trash, are left out."""
    listing, waiting, seen = Listing(), [""], 0
    while waiting:
        folder = waiting.pop()
        try:
            with os.scandir(root / folder) as entries:
                for entry in entries:
                    if (seen := seen + 1) > MAX_ENTRIES:
                        raise TooLargeError(
                            "The folder holds over a million files. Name a smaller one."
                        )
                    with suppress(FileNotFoundError):  # it was deleted this moment
                        _take(entry, folder, listing, waiting)
        except OSError:
            if not folder:
                raise unavailable(root) from None
            listing.closed += (folder,)
    return listing


def _take(entry: os.DirEntry[str], folder: str, listing: Listing, waiting: list[str]) -> None:
    if entry.name.startswith(".") or entry.name in _NOT_NOTES:
        return
    if entry.is_dir(follow_symlinks=False):
        waiting.append(f"{folder}{entry.name}/")
    elif entry.name.lower().endswith(SUFFIXES) and entry.is_file(follow_symlinks=False):
        status = entry.stat(follow_symlinks=False)
        listing.stamps[folder + entry.name] = stamp_of(status)
        listing.inodes[folder + entry.name] = status.st_ino


def stamp_of(status: os.stat_result) -> Stamp:
    return Stamp(status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def unavailable(root: Path) -> InvalidError:
    return InvalidError(
        "$folder is not a folder that Lifeloom can read. Check the path on the server, and that "
        "its disk is mounted.",
        folder=root,
    )


@contextmanager
def parent_of(root: Path, path: str, *, create: bool = False) -> Iterator[tuple[int, str]]:
    """The file's folder, held open, and its name. Raises `OSError` at a link on the way."""
    *folders, name = path.split("/")
    if {"", ".", ".."} & {*folders, name}:
        raise PermissionError(path)
    with ExitStack() as stack:
        folder = os.open(root, os.O_RDONLY | os.O_DIRECTORY)
        stack.callback(os.close, folder)
        for step in folders:
            if create:
                with suppress(FileExistsError):
                    os.mkdir(step, dir_fd=folder)
            folder = os.open(step, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=folder)
            stack.callback(os.close, folder)
        yield folder, name


@contextmanager
def opened(root: Path, path: str, flags: int = os.O_RDONLY) -> Iterator[IO[bytes]]:
    with parent_of(root, path, create=bool(flags & os.O_CREAT)) as (folder, name):
        handle = os.open(name, flags | os.O_NOFOLLOW | os.O_NONBLOCK, 0o666, dir_fd=folder)
    if not stat.S_ISREG(os.fstat(handle).st_mode):
        os.close(handle)
        raise PermissionError(path)
    with os.fdopen(handle, "r+b" if flags & os.O_RDWR else "rb") as file:
        yield file


def content_of(file: IO[bytes]) -> bytes:
    if os.fstat(file.fileno()).st_size > MAX_NOTE_BYTES:
        raise TooLargeError("The note is larger than 10 MB. Split it.")
    return file.read()


def read(root: Path, path: str) -> bytes:
    with opened(root, path) as file:
        return content_of(file)
