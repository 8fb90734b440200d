"""What the status page says about search."""

from dataclasses import dataclass

from lifeloom.core.app import Tx
from lifeloom.core.errors import LifeloomError


@dataclass(frozen=True)
class SearchStatus:
    mode: str  # hybrid or keyword
    model: str | None = None
    problem: LifeloomError | None = None  # why search by meaning is missing or incomplete


def search_status(tx: Tx) -> SearchStatus:
    return SearchStatus("keyword")
