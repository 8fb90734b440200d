"""Groups of settings that a user saves from the console, stored encrypted."""

from typing import ClassVar

from pydantic import BaseModel, ConfigDict
from sqlalchemy.dialects.postgresql import insert
from sqlmodel import select

from lifeloom.accounts.models import Preference
from lifeloom.core.app import Tx


class Preferences(BaseModel):
    """A group. Every field has a default, so a group that was never saved still loads."""

    model_config = ConfigDict(str_strip_whitespace=True)
    group: ClassVar[str]


def load[P: Preferences](tx: Tx, kind: type[P]) -> P:
    if "preferences" not in tx.info:
        tx.info["preferences"] = dict(tx.exec(select(Preference.name, Preference.value)).all())
    return kind.model_validate(tx.info["preferences"].get(kind.group, {}))


def save(tx: Tx, preferences: Preferences) -> None:
    value = preferences.model_dump(mode="json")
    row = Preference(user_id=tx.user_id, name=preferences.group, value=value)
    statement = insert(Preference).values(row.model_dump())
    changes = {"value": statement.excluded.value}
    tx.exec(statement.on_conflict_do_update(index_elements=["user_id", "name"], set_=changes))
    tx.info.pop("preferences", None)
