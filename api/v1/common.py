"""Parameters and base classes that many routes share."""

from typing import Annotated

from fastapi import Depends, Query
from pydantic import BaseModel, BeforeValidator, ConfigDict, StringConstraints

from lifeloom.core.clock import Day
from lifeloom.core.paging import Paging


class View(BaseModel):
    """The public fields of a row."""

    model_config = ConfigDict(from_attributes=True)


class Changes(BaseModel):
    """A body that refuses unknown fields, so that a misspelt one is not passed over."""

    model_config = ConfigDict(extra="forbid")


class Trimmed(BaseModel):
    """A body whose texts lose the space around them."""

    model_config = ConfigDict(str_strip_whitespace=True)


async def _paging(
    cursor: Annotated[str | None, Query(max_length=200)] = None,
    limit: Annotated[int, Query(ge=1, le=200)] = 50,
) -> Paging:
    return Paging(cursor, limit)


Paged = Annotated[Paging, Depends(_paging)]
OptionalDay = Annotated[Day | None, BeforeValidator(lambda day: day or None)]  # as forms send it
Kind = Annotated[
    str,
    StringConstraints(pattern=r"^[a-z][a-z0-9_.-]{0,39}$"),
    BeforeValidator(lambda kind: kind.strip().lower() if isinstance(kind, str) else kind),
]
