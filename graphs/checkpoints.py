"""LangGraph's PostgreSQL checkpoints: encrypted, each with its user, kept only while needed."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, cast

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import Checkpoint, CheckpointTuple
from langgraph.checkpoint.postgres import PostgresSaver
from langgraph.checkpoint.serde.encrypted import EncryptedSerializer
from psycopg import Connection, Cursor
from psycopg.rows import DictRow, dict_row

from lifeloom.core.app import App
from lifeloom.core.keyring import Keyring


class _Cipher:
    def __init__(self, keyring: Keyring) -> None:
        self._keyring = keyring

    def encrypt(self, plaintext: bytes) -> tuple[str, bytes]:
        return "lifeloom", self._keyring.seal(plaintext)

    def decrypt(self, ciphername: str, ciphertext: bytes) -> bytes:
        return self._keyring.open(ciphertext)


class UserSaver(PostgresSaver):
    """Runs the library's statements in the user's own transactions."""

    def __init__(self, app: App, user_id: int) -> None:
        super().__init__(cast(Any, None), serde=EncryptedSerializer(_Cipher(app.keyring)))
        self._app, self._user_id = app, user_id

    @contextmanager
    def _cursor(self, *, pipeline: bool = False, **options: Any) -> Iterator[Cursor[DictRow]]:
        with self._app.transaction(self._user_id) as tx:
            connection = cast(Connection[Any], tx.connection().connection.driver_connection)
            with connection.cursor(binary=True, row_factory=dict_row) as cursor:
                yield cursor


class TurnSaver(UserSaver):
    """Each turn is its own thread, stored only if it waits for an approval.

    So a new message cannot drop a waiting interrupt, and a finished turn leaves nothing behind.
    """

    def __init__(self, app: App, user_id: int, resumed: CheckpointTuple | None = None) -> None:
        super().__init__(app, user_id)
        self._resumed = resumed

    def get_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        return self._resumed

    def put(
        self, config: RunnableConfig, checkpoint: Checkpoint, metadata: Any, new_versions: Any
    ) -> RunnableConfig:
        if not checkpoint["channel_values"].get("waiting"):
            return config
        # Every channel is written, since the checkpoint that this one follows is gone.
        return super().put(config, checkpoint, metadata, checkpoint["channel_versions"])

    def put_writes(
        self, config: RunnableConfig, writes: Any, task_id: str, task_path: str = ""
    ) -> None:
        if any(channel == "__interrupt__" for channel, _ in writes):
            super().put_writes(config, writes, task_id, task_path)
