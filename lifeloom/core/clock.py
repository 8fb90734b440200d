"""The one source of the current time. Call it as `clock.now()`, so that tests can move it."""

from datetime import UTC, date, datetime, tzinfo
from typing import Annotated

from pydantic import AfterValidator


def _plausible[D: date](moment: D) -> D:
    """Keeps zone arithmetic inside what `datetime` can hold."""
    if not 1000 <= moment.year <= 9000:
        raise ValueError("the year must be between 1000 and 9000")
    return moment


Moment = Annotated[datetime, AfterValidator(_plausible)]
Day = Annotated[date, AfterValidator(_plausible)]


def now() -> datetime:
    return datetime.now(UTC)


def aware(moment: datetime, zone: tzinfo) -> datetime:
    """A time without an offset means the user's zone."""
    return moment if moment.tzinfo else moment.replace(tzinfo=zone)
