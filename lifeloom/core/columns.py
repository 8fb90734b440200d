"""Column types that encrypt, and the base of every table."""

import json
import struct
from datetime import date, datetime
from typing import Any
from uuid import UUID
from weakref import WeakKeyDictionary

from sqlalchemy import Dialect, Engine, LargeBinary, TypeDecorator
from sqlmodel import Field, SQLModel
from uuid_utils.compat import uuid7

from lifeloom.core import clock
from lifeloom.core.keyring import Keyring

# A column type sees only the dialect, and each engine has its own.
_keyrings = WeakKeyDictionary[Dialect, Keyring]()


def use_keyring(engine: Engine, keyring: Keyring) -> None:
    _keyrings[engine.dialect] = keyring


def keyring_of(dialect: Dialect) -> Keyring:
    return _keyrings[dialect]


class SealedText(TypeDecorator[str]):
    impl = LargeBinary
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> bytes | None:
        return None if value is None else _keyrings[dialect].seal(value.encode(errors="replace"))

    def process_result_value(self, value: bytes | None, dialect: Dialect) -> str | None:
        return None if value is None else _keyrings[dialect].open(value).decode()


class SealedJSON(TypeDecorator[Any]):
    """Changes inside the value are not tracked: assign a new one."""

    impl = LargeBinary
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> bytes | None:
        if value is None:
            return None
        text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
        return _keyrings[dialect].seal(text.encode(errors="replace"))

    def process_result_value(self, value: bytes | None, dialect: Dialect) -> Any:
        return None if value is None else json.loads(_keyrings[dialect].open(value))


class SealedNumber(TypeDecorator[float]):
    """Always of one length, which so says nothing of its size."""

    impl = LargeBinary
    cache_ok = True

    def process_bind_param(self, value: float | None, dialect: Dialect) -> bytes | None:
        return None if value is None else _keyrings[dialect].seal(struct.pack(">d", value))

    def process_result_value(self, value: bytes | None, dialect: Dialect) -> float | None:
        return None if value is None else struct.unpack(">d", _keyrings[dialect].open(value))[0]


class SealedDate(TypeDecorator[date]):
    impl = LargeBinary
    cache_ok = True

    def process_bind_param(self, value: date | None, dialect: Dialect) -> bytes | None:
        return None if value is None else _keyrings[dialect].seal(value.isoformat().encode())

    def process_result_value(self, value: bytes | None, dialect: Dialect) -> date | None:
        if value is None:
            return None
        return date.fromisoformat(_keyrings[dialect].open(value).decode())


def new_id() -> UUID:
    """Ids sort by the time they were made."""
    return uuid7()


class Row(SQLModel):
    """A row that belongs to a user."""

    id: UUID = Field(default_factory=new_id, primary_key=True)
    user_id: int
    created_at: datetime = Field(default_factory=lambda: clock.now())
