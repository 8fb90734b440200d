"""LangGraph's PostgreSQL checkpoints, encrypted and under their user's row-level security."""

from collections.abc import Iterator
from contextlib import contextmanager

from langgraph.checkpoint.postgres import PostgresSaver
from langgraph.checkpoint.serde.encrypted import EncryptedSerializer

from lifeloom.core.app import App
from lifeloom.core.database import connect
from lifeloom.core.keyring import Keyring


class _Cipher:
    def __init__(self, keyring: Keyring) -> None:
        self._keyring = keyring

    def encrypt(self, plaintext: bytes) -> tuple[str, bytes]:
        return "lifeloom", self._keyring.seal(plaintext)

    def decrypt(self, ciphername: str, ciphertext: bytes) -> bytes:
        return self._keyring.open(ciphertext)


@contextmanager
def open_saver(app: App, user_id: int) -> Iterator[PostgresSaver]:
    """On a connection of its own, so that each checkpoint is committed as it is written."""
    with connect(app.database_url) as connection:
        connection.execute(f"SET lifeloom.user_id = {user_id:d}")
        yield PostgresSaver(connection, serde=EncryptedSerializer(_Cipher(app.keyring)))
