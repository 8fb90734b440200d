"""How much an invited user may store. Triggers count it: see the migration `storage_use`."""

from dataclasses import dataclass
from typing import ClassVar

from pydantic import ByteSize

from lifeloom.core.accounts import preferences
from lifeloom.core.accounts.users import is_owner
from lifeloom.core.app import Tx
from lifeloom.core.errors import TooLargeError

DEFAULT_BYTES = 10 * 10**9


class Quota(preferences.Preferences):
    """Only the owner's routes save it."""

    group: ClassVar[str] = "quota"

    limit: int | None = DEFAULT_BYTES


class StorageFullError(TooLargeError):
    """Nothing of the transaction is stored."""


@dataclass(frozen=True)
class Storage:
    used: int
    quota: int | None


def storage_of(tx: Tx) -> Storage:
    used = tx.sql("SELECT coalesce(sum(bytes), 0) FROM storage_use").scalar_one()
    return Storage(int(used), _limit(tx))


def set_quota(tx: Tx, limit: int | None) -> None:
    """In the transaction of the user who gets it. What they have stored stays."""
    preferences.change(tx, Quota, {"limit": limit})


def check(tx: Tx) -> None:
    """Refuse a transaction that has added more than fits. It may always delete or repeat."""
    if (limit := _limit(tx)) is None:
        return
    tx.flush()
    if (added := int(tx.sql("SELECT current_setting('lifeloom.added', true)").scalar() or 0)) > 0:
        tx.serialise("quota")
        _check_fit(storage_of(tx).used - added, added, limit)


def check_room(tx: Tx, size: int) -> None:
    """Before work that would be in vain."""
    if (limit := _limit(tx)) is not None:
        _check_fit(storage_of(tx).used, size, limit)


def readable(size: int) -> str:
    return ByteSize(size).human_readable(decimal=True, separator=" ")


def _limit(tx: Tx) -> int | None:
    return None if is_owner(tx) else preferences.load(tx, Quota).limit


def _check_fit(used: int, size: int, limit: int) -> None:
    if used + size > limit:
        raise StorageFullError(
            "Your storage is full: $used of its quota of $quota is in use, and this needs $size. "
            "Delete something in the Library, or ask the owner for more.",
            used=readable(used),
            quota=readable(limit),
            size=readable(size),
            bytes=size,
        )
