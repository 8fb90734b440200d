"""Seekable files that are decrypted a piece at a time, so that their size does not matter."""

import io
import os
import tempfile
from collections.abc import Buffer, Callable
from pathlib import Path

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

PART_BYTES = 4 * 1024 * 1024


class _Positioned(io.RawIOBase):
    """A file that keeps its own size and position."""

    _size = _position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = max(offset + (0, self._position, self._size)[whence], 0)
        return self._position


class PartReader(_Positioned):
    """Reads a file that is stored as numbered parts of `PART_BYTES`."""

    def __init__(self, read_part: Callable[[int], bytes], size: int) -> None:
        self._read_part, self._size = read_part, size
        self._number, self._part = -1, b""

    def readinto(self, buffer: Buffer) -> int:
        if self._position >= self._size:
            return 0
        number, start = divmod(self._position, PART_BYTES)
        if number != self._number:
            self._number, self._part = number, self._read_part(number)
        target = memoryview(buffer)
        piece = memoryview(self._part)[start : start + len(target)]
        target[: len(piece)] = piece
        self._position += len(piece)
        return len(piece)


class ScratchFile(io.RawIOBase):
    """A nameless temporary file under a key that only this object holds. Write each byte once."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        self._key = algorithms.AES(os.urandom(32))

    def readable(self) -> bool:
        return True

    def writable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    def write(self, data: Buffer) -> int:
        return self._file.write(self._crypt(self._file.tell(), data))

    def readinto(self, buffer: Buffer) -> int:
        target, position = memoryview(buffer), self._file.tell()
        piece = self._crypt(position, self._file.read(len(target)))
        target[: len(piece)] = piece
        return len(piece)

    def close(self) -> None:
        self._file.close()
        super().close()

    def _crypt(self, position: int, data: Buffer) -> bytes:
        block, skipped = divmod(position, 16)
        stream = Cipher(self._key, modes.CTR(block.to_bytes(16))).encryptor()
        stream.update(bytes(skipped))
        return stream.update(memoryview(data))


class Section(_Positioned):
    """One of the files that lie in a row in a `ScratchFile`. Write it whole before the next."""

    def __init__(self, scratch: ScratchFile) -> None:
        self._scratch, self._start = scratch, 0

    def write(self, data: Buffer) -> int:
        self._start = self._scratch.seek(0, os.SEEK_END) - self._size
        self._size += (written := self._scratch.write(data))
        return written

    def readinto(self, buffer: Buffer) -> int:
        self._scratch.seek(self._start + self._position)
        count = self._scratch.readinto(memoryview(buffer)[: max(self._size - self._position, 0)])
        self._position += count
        return count
