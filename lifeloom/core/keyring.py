"""The key file: AES-GCM for stored values, keyed hashes for what must be looked up."""

import base64
import contextlib
import hashlib
import json
import os
from pathlib import Path

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from lifeloom.core.durable import write_durably
from lifeloom.core.errors import SetupError

_KEY_ID_BYTES = 2
_HEADER_BYTES = _KEY_ID_BYTES + 12


class Keyring:
    """A sealed value is the key's id (2 bytes), a nonce (12), the ciphertext and its tag (16)."""

    def __init__(self, keys: dict[int, bytes], hash_key: bytes) -> None:
        self._ciphers = {
            key_id.to_bytes(_KEY_ID_BYTES): AESGCM(key) for key_id, key in keys.items()
        }
        self._current = max(self._ciphers)
        self._hash_key = hash_key

    def seal(self, plain: bytes, context: bytes | None = None) -> bytes:
        nonce = os.urandom(_HEADER_BYTES - _KEY_ID_BYTES)
        return self._current + nonce + self._ciphers[self._current].encrypt(nonce, plain, context)

    def open(self, sealed: bytes, context: bytes | None = None) -> bytes:
        view = memoryview(sealed)
        try:
            cipher = self._ciphers[bytes(view[:_KEY_ID_BYTES])]
            return cipher.decrypt(view[_KEY_ID_BYTES:_HEADER_BYTES], view[_HEADER_BYTES:], context)
        except (KeyError, InvalidTag, ValueError):
            raise SetupError(
                "A stored value is damaged or was encrypted with another key. "
                "Run `lifeloom doctor`."
            ) from None

    def derive(self, purpose: str) -> bytes:
        """A 32-byte secret for one purpose."""
        return hashlib.blake2b(purpose.encode(), key=self._hash_key, digest_size=32).digest()

    def digest(self, purpose: str, data: str | bytes) -> bytes:
        """A keyed 16-byte hash: equal for equal data, and unguessable without the key."""
        content = data.encode() if isinstance(data, str) else data
        return hashlib.blake2b(content, key=self.derive(purpose), digest_size=16).digest()


def read_keyring(path: Path) -> Keyring:
    try:
        stored = json.loads(path.read_bytes())
        keys = {int(key_id): base64.b64decode(key) for key_id, key in stored["keys"].items()}
        return Keyring(keys, base64.b64decode(stored["hash_key"]))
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
    key, hash_key = (base64.b64encode(os.urandom(32)).decode() for _ in range(2))
    content = json.dumps({"format": 1, "keys": {"1": key}, "hash_key": hash_key}, indent=2)
    with contextlib.suppress(FileExistsError):
        write_durably(path, content.encode(), replace=False)
