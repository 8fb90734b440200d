"""Groups of settings that a user saves from the console, stored encrypted."""

from collections.abc import Callable
from typing import Any, ClassVar, Self, cast

from pydantic import BaseModel, ConfigDict, SecretStr
from sqlalchemy.dialects.postgresql import insert
from sqlmodel import select

from lifeloom.core.accounts.models import Preference
from lifeloom.core.accounts.users import is_owner
from lifeloom.core.app import Tx

# Built once: nearly every transaction asks.
_ALL_SAVED = select(Preference.name, Preference.value)


class Preferences(BaseModel):
    """A group. Every field has a default, so a group that was never saved still loads."""

    model_config = ConfigDict(str_strip_whitespace=True)
    group: ClassVar[str]
    # For the owner, these fields give way to the named fields of `Settings`.
    environment: ClassVar[dict[str, str]] = {}

    def changed(self, changes: dict[str, object]) -> Self:
        return self.model_validate(self.model_dump() | changes) if changes else self


def saved[P: Preferences](tx: Tx, kind: type[P]) -> P:
    if "preferences" not in tx.info:
        tx.info["preferences"] = dict(tx.connection().execute(_ALL_SAVED).all())
    return kind.model_validate(tx.info["preferences"].get(kind.group, {}))


def from_environment(tx: Tx, kind: type[Preferences]) -> dict[str, object]:
    given = {name: getattr(tx.app.settings, source) for name, source in kind.environment.items()}
    fixed = {
        name: value.get_secret_value() if isinstance(value, SecretStr) else value
        for name, value in given.items()
        if value is not None
    }
    return fixed if fixed and is_owner(tx) else {}


def load[P: Preferences](tx: Tx, kind: type[P]) -> P:
    """The values in force."""
    return remembered(tx, kind.group, lambda: saved(tx, kind).changed(from_environment(tx, kind)))


def remembered[T](tx: Tx, name: str, find: Callable[[], T]) -> T:
    """Something worked out from preferences, kept until one of them changes."""
    in_force: dict[str, Any] = tx.info.setdefault("in force", {})
    if name not in in_force:
        in_force[name] = find()
    return cast(T, in_force[name])


def lock(tx: Tx) -> None:
    """Before reading preferences in order to change them."""
    tx.serialise("preferences")
    _forget(tx)


def change(tx: Tx, kind: type[Preferences], changes: dict[str, object]) -> None:
    lock(tx)
    save(tx, saved(tx, kind).changed(changes))


def save(tx: Tx, preferences: Preferences) -> None:
    value = preferences.model_dump(mode="json")
    row = Preference(user_id=tx.user_id, name=preferences.group, value=value)
    statement = insert(Preference).values(row.model_dump())
    changes = {"value": statement.excluded.value}
    tx.exec(statement.on_conflict_do_update(index_elements=["user_id", "name"], set_=changes))
    _forget(tx)


def _forget(tx: Tx) -> None:
    for name in ("preferences", "in force"):
        tx.info.pop(name, None)
