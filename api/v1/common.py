"""Parameters and base classes that many routes share."""

from datetime import date, datetime
from typing import Annotated

from fastapi import Depends, Query
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, StringConstraints

from lifeloom.core.paging import Paging


class View(BaseModel):
    """The public fields of a row."""

    model_config = ConfigDict(from_attributes=True)


async def _paging(
    cursor: Annotated[str | None, Query(max_length=200)] = None,
    limit: Annotated[int, Query(ge=1, le=200)] = 50,
) -> Paging:
    return Paging(cursor, limit)


def _plausible[D: date](moment: D) -> D:
    """Keeps zone arithmetic inside what `datetime` can hold."""
    if not 1000 <= moment.year <= 9000:
        raise ValueError("the year must be between 1000 and 9000")
    return moment


Paged = Annotated[Paging, Depends(_paging)]
Moment = Annotated[datetime, AfterValidator(_plausible)]
Day = Annotated[date, AfterValidator(_plausible)]
Kind = Annotated[
    str,
    StringConstraints(pattern=r"^[a-z][a-z0-9_.-]{0,39}$"),
    BeforeValidator(lambda kind: kind.strip().lower() if isinstance(kind, str) else kind),
]
