"""Where encrypted files lie: a folder, or a bucket. Names are relative, with `/` between parts."""

import contextlib
import shutil
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple, Protocol

from lifeloom.core.durable_files import make_folder, sync_disk, write_durably
from lifeloom.core.settings import Settings

_THREADS = 8
_FILES_AHEAD = 64
_BYTES_AHEAD = 16 * 1024 * 1024


class Stored(NamedTuple):
    name: str
    size: int
    written_at: float


class Storage(Protocol):
    def put(self, name: str, data: bytes) -> None:
        """Whole or not at all."""

    def fill(self, files: Iterable[tuple[str, bytes]]) -> None:
        """Many files, for a restore. If it is interrupted, any of them may be incomplete."""

    def get(self, name: str, length: int | None = None) -> bytes | None:
        """The file or its first bytes; None if there is none."""

    def delete(self, name: str) -> None:
        """Deleting what is not there is no error."""

    def list(self, folder: str = "", stem: str = "") -> Iterator[Stored]:
        """All that lies below a folder, or only its own files whose names start with `stem`."""


class Folder:
    def __init__(self, root: Path) -> None:
        self._root = root

    def put(self, name: str, data: bytes) -> None:
        write_durably(self._root / name, data)

    def fill(self, files: Iterable[tuple[str, bytes]]) -> None:
        make_folder(self._root)  # private, which covers all below it
        for name, data in files:
            (path := self._root / name).parent.mkdir(0o700, parents=True, exist_ok=True)
            path.touch(0o600)
            path.write_bytes(data)
        sync_disk(self._root)

    def get(self, name: str, length: int | None = None) -> bytes | None:
        with contextlib.suppress(FileNotFoundError), (self._root / name).open("rb") as file:
            return file.read(length)
        return None

    def delete(self, name: str) -> None:
        (self._root / name).unlink(missing_ok=True)

    def delete_folder(self, folder: str) -> None:
        shutil.rmtree(self._root / folder, ignore_errors=True)

    def list(self, folder: str = "", stem: str = "") -> Iterator[Stored]:
        for parent, _, names in (self._root / folder).walk(on_error=_unless_missing):
            above = "".join(f"{part}/" for part in parent.relative_to(self._root).parts)
            for name in sorted(name for name in names if name.startswith(stem)):
                with contextlib.suppress(FileNotFoundError):
                    status = (parent / name).stat()
                    yield Stored(above + name, status.st_size, status.st_mtime)


def _unless_missing(error: OSError) -> None:
    if not isinstance(error, FileNotFoundError):
        raise error


def local_storage(settings: Settings) -> Folder:
    return Folder(settings.home / "files")


def open_storage(settings: Settings) -> Storage:
    if settings.s3_bucket is None:
        return local_storage(settings)
    from lifeloom.core.bucket import Bucket

    return Bucket(settings)


def overlapped[T, R](
    action: Callable[[T], R], files: Iterable[T], size: Callable[[T], int]
) -> Iterator[R]:
    """`map`, with the waits for disk or network overlapping, and only a few files in memory."""
    ahead, held = deque[tuple[Future[R], int]](), 0
    with ThreadPoolExecutor(_THREADS) as pool:
        for file in files:
            ahead.append((pool.submit(action, file), size(file)))
            held += size(file)
            while len(ahead) >= _FILES_AHEAD or held >= _BYTES_AHEAD:
                held -= ahead[0][1]
                yield ahead.popleft()[0].result()
        while ahead:
            yield ahead.popleft()[0].result()
