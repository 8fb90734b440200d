"""What a migration needs to rewrite users' rows: each user in turn, and the key."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, cast
from zoneinfo import ZoneInfo

from alembic import context, op
from psycopg import Connection

from lifeloom.core.accounts.users import machine_zone
from lifeloom.core.app import SYSTEM
from lifeloom.core.keyring import Keyring


@dataclass(frozen=True)
class StoredUser:
    id: int
    zone: ZoneInfo
    connection: Connection[Any]
    keyring: Keyring

    def seal_text(self, text: str) -> bytes:
        return self.keyring.seal(text.encode())

    def open_text(self, sealed: bytes) -> str:
        return self.keyring.open(sealed).decode()

    def seal_json(self, value: Any) -> bytes:
        return self.seal_text(json.dumps(value, ensure_ascii=False, separators=(",", ":")))

    def open_json(self, sealed: bytes) -> Any:
        return json.loads(self.open_text(sealed))


def each_user() -> Iterator[StoredUser]:
    """The policies bind migrations too: during a user's turn, only their rows can be seen."""
    connection = cast(Connection[Any], op.get_bind().connection.driver_connection)
    settings, keyring = (context.config.attributes[name] for name in ("settings", "keyring"))
    for user_id, is_owner, chosen in connection.execute("SELECT id, is_owner, timezone FROM users"):
        zone = (is_owner and settings.timezone) or (ZoneInfo(chosen) if chosen else machine_zone())
        connection.execute(f"SET LOCAL lifeloom.user_id = {user_id:d}")
        yield StoredUser(user_id, zone, connection, keyring)
    connection.execute(f"SET LOCAL lifeloom.user_id = {SYSTEM:d}")
