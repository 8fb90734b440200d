"""The key file: AES-GCM for stored values, keyed hashes for what must be looked up."""

import base64
import contextlib
import hashlib
import json
import os
import threading
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Self

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from lifeloom.core.durable_files import write_durably
from lifeloom.core.errors import SetupError

KEY_ID_BYTES = 2
_HEADER_BYTES = KEY_ID_BYTES + 12


@dataclass(frozen=True)
class Keys:
    """What a key file holds. The key with the highest id seals."""

    keys: dict[int, bytes] = field(repr=False)
    hash_key: bytes = field(repr=False)

    @classmethod
    def parse(cls, content: str | bytes) -> Self:
        stored = json.loads(content)
        keys = {int(key_id): base64.b64decode(key) for key_id, key in stored["keys"].items()}
        if {len(key) for key in keys.values()} != {32}:
            raise ValueError("each key has 32 bytes")
        return cls(keys, base64.b64decode(stored["hash_key"]))

    def text(self) -> str:
        keys = {key_id: base64.b64encode(key).decode() for key_id, key in self.keys.items()}
        hash_key = base64.b64encode(self.hash_key).decode()
        return json.dumps({"format": 1, "keys": keys, "hash_key": hash_key}, indent=2)


class Keyring:
    """A sealed value is the key's id (2 bytes), a nonce (12), the ciphertext and its tag (16).

    Given the `path` of its file, it follows a rotation that another process carries out.
    """

    def __init__(self, keys: dict[int, bytes], hash_key: bytes, path: Path | None = None) -> None:
        self._hash_key, self._path = hash_key, path
        self._ciphers: dict[bytes, AESGCM] = {}
        self._version: object = None
        self._reading = threading.Lock()
        self._digest_key = lru_cache(256)(self.derive)
        self._adopt(keys)

    def _adopt(self, keys: dict[int, bytes]) -> None:
        # A dropped key still opens what this process had read before the drop.
        self._ciphers |= {n.to_bytes(KEY_ID_BYTES): AESGCM(key) for n, key in keys.items()}
        self.current_id = max(keys).to_bytes(KEY_ID_BYTES)
        self.is_rotating = len(keys) > 1
        self._oldest = keys[min(keys)]

    def refresh(self) -> None:
        """Read the file again if it changed. A missing or foreign one changes nothing."""
        if self._path is None:
            return
        with self._reading, contextlib.suppress(OSError, SetupError):
            status = self._path.stat()
            if (version := (status.st_ino, status.st_mtime_ns, status.st_size)) != self._version:
                if (stored := read_keys(self._path)).hash_key == self._hash_key:
                    self._adopt(stored.keys)
                self._version = version

    def seal(self, plain: bytes, context: bytes | None = None) -> bytes:
        key_id, nonce = self.current_id, os.urandom(_HEADER_BYTES - KEY_ID_BYTES)
        return key_id + nonce + self._ciphers[key_id].encrypt(nonce, plain, context)

    def open(self, sealed: bytes, context: bytes | None = None) -> bytes:
        view = memoryview(sealed)
        if (key_id := bytes(view[:KEY_ID_BYTES])) not in self._ciphers:
            self.refresh()
        try:
            cipher = self._ciphers[key_id]
            return cipher.decrypt(view[KEY_ID_BYTES:_HEADER_BYTES], view[_HEADER_BYTES:], context)
        except (KeyError, InvalidTag, ValueError):
            raise SetupError(
                "A stored value is damaged or was encrypted with another key. "
                "Run `lifeloom doctor`."
            ) from None

    def resealed(self, value: bytes, context: bytes | None = None) -> bytes | None:
        """The value under the newest key; None if it is that already, or does not open."""
        if value[:KEY_ID_BYTES] != self.current_id:
            with contextlib.suppress(SetupError):
                return self.seal(self.open(value, context), context)
        return None

    def derive(self, purpose: str) -> bytes:
        """A 32-byte secret for one purpose."""
        return hashlib.blake2b(purpose.encode(), key=self._hash_key, digest_size=32).digest()

    def credential(self, purpose: str) -> bytes:
        """Like `derive`, but a finished rotation changes it."""
        self.refresh()
        return hashlib.blake2b(self.derive(purpose), key=self._oldest, digest_size=32).digest()

    def digest(self, purpose: str, data: str | bytes) -> bytes:
        """A keyed 16-byte hash: equal for equal data, and unguessable without the key."""
        content = data.encode() if isinstance(data, str) else data
        return hashlib.blake2b(content, key=self._digest_key(purpose), digest_size=16).digest()


def read_keyring(path: Path) -> Keyring:
    stored = read_keys(path)
    return Keyring(stored.keys, stored.hash_key, path)


def read_keys(path: Path) -> Keys:
    try:
        return Keys.parse(path.read_bytes())
    except FileNotFoundError:
        raise SetupError(
            "There is no key file at $path, and the stored data cannot be read without its key. "
            "Put the key file back, or set LIFELOOM_KEY_FILE to where it is.",
            path=path,
        ) from None
    except OSError as error:
        raise SetupError(
            "The key file $path cannot be opened ($reason). Make it readable by this user.",
            path=path,
            reason=error.strerror,
        ) from None
    except (ValueError, KeyError, TypeError, AttributeError):
        raise SetupError(
            "$path is not a Lifeloom key file. Put the original back, or set LIFELOOM_KEY_FILE to "
            "where it is.",
            path=path,
        ) from None


def create_key_file(path: Path) -> None:
    """Make a new key, unless the file exists."""
    if not path.exists():  # its folder may be read-only
        content = Keys({1: os.urandom(32)}, os.urandom(32)).text()
        with contextlib.suppress(FileExistsError):
            write_durably(path, content.encode(), replace=False)


def local_token(keyring: Keyring) -> str:
    """The command line's credential. Whoever can read the key file is the owner."""
    return "local_" + keyring.credential("local token").hex()
