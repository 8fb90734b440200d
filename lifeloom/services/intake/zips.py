"""Opens zips from users. A member then yields no more than the size that it declares."""

import os
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, cast

from lifeloom.core.errors import InvalidError, TooLargeError, UnsupportedError

MAX_DIRECTORY_BYTES = 32 * 1024 * 1024  # about 300,000 files; it is held in memory
SMALL_DIRECTORY_BYTES = 1024 * 1024  # a larger one may be a quarter of the zip, or it lists nothing
# zipfile unpacks these without a bound, so a kilobyte can become gigabytes.
_UNBOUNDED = (zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError)


class _Bounded:
    """The file, as zipfile sees it. It reads the whole directory in one call."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self.is_listed = file, False
        self._most = min(
            max(file.seek(0, os.SEEK_END) // 4, SMALL_DIRECTORY_BYTES), MAX_DIRECTORY_BYTES
        )

    def read(self, size: int = -1) -> bytes:
        if size > self._most and not self.is_listed:
            raise TooLargeError("The zip holds too many files. Split it.")
        return self._file.read(size)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._file, name)


@contextmanager
def opened(file: IO[bytes]) -> Iterator[zipfile.ZipFile]:
    """Damage, whether it shows now or when a member is read, is an `InvalidError`."""
    bounded = _Bounded(file)
    try:
        with zipfile.ZipFile(cast(IO[bytes], bounded)) as archive:
            bounded.is_listed = True
            check_members(archive.infolist())
            yield archive
    except _DAMAGE:
        raise damaged() from None


def check_members(members: list[zipfile.ZipInfo]) -> None:
    if any(not 0 <= each.header_offset < 2**62 for each in members):
        raise damaged()
    if any(each.compress_type in _UNBOUNDED for each in members):
        raise UnsupportedError(
            "The zip is packed with bzip2 or LZMA. Zip the files again in the usual way."
        )


def damaged() -> InvalidError:
    return InvalidError("The zip is cut off or damaged. Download it again.")
