"""The backup file: a stream of entries, encrypted under a passphrase.

After the header come frames, each a 4-byte length and an AES-GCM message whose nonce is the frame's
number. The last frame says that it is the last, so nothing can be changed, moved or cut unnoticed.
"""

import json
import os
import unicodedata
import zlib
from collections.abc import Buffer, Iterable, Iterator
from functools import lru_cache
from typing import IO, Any

from argon2.low_level import Type, hash_secret_raw
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from lifeloom.core.errors import InvalidError

MAGIC = b"LIFELOOM BACKUP\n"
FORMAT = 1
FRAME_BYTES = 1024 * 1024
_SALT_BYTES = 16
_TAG_BYTES = 16
# The format, the salt, a tag that tests the passphrase, and a checksum that tells damage from that.
_HEADER_BYTES = len(MAGIC) + 1 + _SALT_BYTES + _TAG_BYTES + 4
_ENTRY, _DATA, _END = b"E", b"D", b"."

type Label = dict[str, Any]
type Entry = tuple[Label, Iterator[memoryview]]


@lru_cache(maxsize=1)  # a backup is opened again to be verified, and again to be loaded
def _cipher(passphrase: str, salt: bytes) -> AESGCM:
    # The second choice of RFC 9106. Keyboards differ in how they spell the same accented letter.
    typed = unicodedata.normalize("NFKC", passphrase.strip()).encode(errors="surrogatepass")
    cost = {"time_cost": 3, "memory_cost": 64 * 1024, "parallelism": 4}
    return AESGCM(hash_secret_raw(typed, salt, hash_len=32, type=Type.ID, **cost))


def _nonce(number: int) -> bytes:
    return number.to_bytes(12)


def damaged() -> InvalidError:
    return InvalidError("The backup is damaged or incomplete. Copy it again, or use another one.")


class Writer:
    def __init__(self, file: IO[bytes], passphrase: str) -> None:
        salt = os.urandom(_SALT_BYTES)
        self._file, self._cipher, self._frames = file, _cipher(passphrase, salt), 0
        header = MAGIC + bytes([FORMAT]) + salt + self._cipher.encrypt(_nonce(0), b"", None)
        file.write(header + zlib.crc32(header).to_bytes(4))

    def add(self, label: Label, pieces: Iterable[Buffer] = ()) -> None:
        self._frame(_ENTRY, json.dumps(label).encode())
        for piece in pieces:
            view = memoryview(piece)
            for start in range(0, len(view), FRAME_BYTES):
                self._frame(_DATA, view[start : start + FRAME_BYTES])

    def finish(self) -> None:
        self._frame(_END, b"")

    def _frame(self, kind: bytes, content: Buffer) -> None:
        self._frames += 1
        sealed = self._cipher.encrypt(_nonce(self._frames), kind + content, None)
        self._file.write(len(sealed).to_bytes(4))
        self._file.write(sealed)


class Reader:
    def __init__(self, file: IO[bytes], passphrase: str) -> None:
        header = file.read(_HEADER_BYTES)
        if not header.startswith(MAGIC):
            raise InvalidError("That is not a Lifeloom backup. Give a file that `backup` wrote.")
        if len(header) < _HEADER_BYTES or zlib.crc32(header[:-4]).to_bytes(4) != header[-4:]:
            raise damaged()
        version, rest = header[len(MAGIC)], header[len(MAGIC) + 1 : -4]
        if version != FORMAT:
            raise InvalidError("A newer Lifeloom wrote this backup. Upgrade Lifeloom to open it.")
        self._file, self._cipher, self._frames = file, _cipher(passphrase, rest[:_SALT_BYTES]), 0
        try:
            self._cipher.decrypt(_nonce(0), rest[_SALT_BYTES:], None)
        except InvalidTag:
            raise InvalidError(
                "The passphrase is wrong. Give the one that this backup was made with."
            ) from None
        self._advance()

    def entries(self) -> Iterator[Entry]:
        """Each entry's label and its data. Data that is not asked for is still checked."""
        while self._kind == _ENTRY:
            label = json.loads(bytes(self._content))
            self._advance()
            yield label, self._data()
            while self._kind == _DATA:
                self._advance()
        if self._kind != _END or self._file.read(1):
            raise damaged()

    def _data(self) -> Iterator[memoryview]:
        while self._kind == _DATA:
            yield self._content
            self._advance()

    def _advance(self) -> None:
        self._frames += 1
        length = int.from_bytes(self._file.read(4))
        if length > 1 + FRAME_BYTES + _TAG_BYTES:
            raise damaged()
        try:
            plain = self._cipher.decrypt(_nonce(self._frames), self._file.read(length), None)
        except InvalidTag:
            raise damaged() from None
        self._kind, self._content = plain[:1], memoryview(plain)[1:]
