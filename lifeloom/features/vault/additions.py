"""Adds to a vault, and takes an addition back. The user's own text is never replaced."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import IO

from lifeloom.core.errors import ConflictError, InvalidError
from lifeloom.features.vault import folder
from lifeloom.features.vault.markdown import WRITTEN_BY_AGENT

MAX_NAME_BYTES = 200
# What some file system, or an Obsidian link, cannot hold.
_UNFIT = re.compile(r'[\x00-\x1f\x7f/\\:*?"<>|#^\[\]\u202a-\u202e\u2066-\u2069\ud800-\udfff]')
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.I)
# What Obsidian would load or run on opening the note: pictures, HTML, and plug-ins' scripts.
_ACTIVE = re.compile(r"!(?=\[)|<(?=[A-Za-z%])|(?<=`)\$(?==)")
_SCRIPT_FENCE = re.compile(r"(`{3}|~{3})[ \t]*(?=dataview|js-engine|meta-bind|tasks|run-)", re.I)
_NEW = os.O_RDWR | os.O_CREAT | os.O_EXCL


@dataclass(frozen=True)
class Addition:
    path: str
    text: str
    opening: str | None = None  # what the file was created with before `text`, if it was


def save(root: Path, place: str, title: str, content: str) -> Addition:
    """A new note. If the name is taken, it gets a number."""
    name = " ".join(_UNFIT.sub(" ", title).split()).strip(". ").removesuffix(".md")
    name = name.encode()[:MAX_NAME_BYTES].decode(errors="ignore").strip(". ") or "Untitled"
    name += " note" if _DEVICE.fullmatch(name) else ""
    text = f"{_inert(content)}\n\n{WRITTEN_BY_AGENT}\n"
    for number in count(1):
        path = f"{place}/{name}{f' {number}' if number > 1 else ''}.md".lstrip("/")
        with _explained(path), suppress(FileExistsError), folder.opened(root, path, _NEW) as file:
            _write(file, text)
            break
    return Addition(path, text, "")


def append(root: Path, path: str, entry: str, opening: str) -> Addition:
    line = f"{_inert(entry)}\n{WRITTEN_BY_AGENT}\n"
    with _explained(path):
        with suppress(FileExistsError), folder.opened(root, path, _NEW) as file:
            text = _gap_after(opening) + line
            _write(file, opening + text)
            return Addition(path, text, opening)
        with folder.opened(root, path, os.O_RDWR | os.O_APPEND) as file:
            before = folder.content_of(file).decode()
            text = _gap_after(before.replace("\r", "")) + line
            text = text.replace("\n", "\r\n") if "\r\n" in before else text
            _write(file, text)
            return Addition(path, text)


def take_back(root: Path, addition: Addition) -> bool:
    """Remove just that text, and the file if it was made for it. True if the file went."""
    changed = ConflictError(
        "$path has changed or moved since, so nothing was undone. Edit it in your vault.",
        path=addition.path,
    )
    with _explained(addition.path):
        try:
            with folder.opened(root, addition.path, os.O_RDWR) as file:
                before, found, after = folder.content_of(file).rpartition(addition.text.encode())
                if not found:
                    raise changed
                if addition.opening is not None and before + after == addition.opening.encode():
                    with folder.parent_of(root, addition.path) as (parent, name):
                        os.unlink(name, dir_fd=parent)
                    return True
                is_joined = before and after and not before.endswith(b"\n")
                file.seek(len(before))
                file.write(b"\n" + after if is_joined else after)
                file.truncate()
                return False
        except FileNotFoundError:
            raise changed from None


def _inert(text: str) -> str:
    """The model may have been led by outside text, so what it writes loads and runs nothing."""
    defused = _ACTIVE.sub(lambda found: f"&#{ord(found[0])};", text)
    return _SCRIPT_FENCE.sub(r"\1text ", defused).encode(errors="replace").decode()


def _gap_after(text: str) -> str:
    return "" if not text or text.endswith("\n\n") else "\n" if text.endswith("\n") else "\n\n"


def _write(file: IO[bytes], text: str) -> None:
    file.write(text.encode())
    file.flush()
    os.fsync(file.fileno())


@contextmanager
def _explained(path: str) -> Iterator[None]:
    try:
        if any(step.startswith(".") for step in path.split("/")):
            raise PermissionError(path)
        yield
    except (OSError, ValueError):
        raise InvalidError(
            "$path cannot be written. It must be a UTF-8 file inside the vault, not behind a link, "
            "on a disk that Lifeloom may write to.",
            path=path,
        ) from None
