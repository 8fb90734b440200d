"""The categories that a user has: the built-in ones that remain, and their own."""

from typing import Annotated, get_args

from pydantic import StringConstraints
from sqlmodel import col, select

from lifeloom.core.accounts.users import language_for
from lifeloom.core.app import Tx
from lifeloom.core.errors import InvalidError
from lifeloom.core.language import Language, translate
from lifeloom.features.ledger.categories import NAMES
from lifeloom.features.ledger.models import OwnCategory

OTHER = "other"
CategoryName = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=40, pattern=r"^\P{Cc}*$")
]


def built_in_called(name: str) -> str | None:
    """By its key, or by its name in any language."""
    for key, english in NAMES.items():
        spellings = (key, *(translate(each, english) for each in get_args(Language)))
        if name.casefold() in map(str.casefold, spellings):
            return key
    return None


class Categories:
    """A category goes by its key. That of a user's own is its name."""

    def __init__(self, tx: Tx) -> None:
        self._tx = tx
        self.rows = tx.exec(select(OwnCategory).order_by(col(OwnCategory.id))).all()
        self._current = {key: key for key in NAMES}
        self._current |= {row.name: row.successor or row.name for row in self.rows}
        kept = (key for key, now in self._current.items() if key == now != OTHER)
        self.keys = [*kept, OTHER]

    def current(self, key: str | None) -> str | None:
        """The category that holds what was filed under this key."""
        return key and self._current.get(key, OTHER)

    def names(self) -> dict[str, str]:
        """By key, in the user's language."""
        language = language_for(self._tx)
        return {key: translate(language, NAMES[key]) if key in NAMES else key for key in self.keys}

    def find(self, name: str) -> str | None:
        own = (key for key in self.keys if key.casefold() == name.casefold())
        return next(own, None) or built_in_called(name)

    def key(self, name: str) -> str:
        """Of the category that someone named. A merged built-in one stands for its successor."""
        found = self.find(name)
        if (key := self.current(found)) and (key != OTHER or found == OTHER):
            return key
        raise InvalidError(
            "There is no category “$name”. Add it under Money, or choose one of: $known.",
            name=name,
            known=", ".join(self.keys),
        )
