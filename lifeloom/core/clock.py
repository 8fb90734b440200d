"""The one source of the current time. Call it as `clock.now()`, so that tests can move it."""

import re
from datetime import MAXYEAR, MINYEAR, UTC, date, datetime, time, timedelta, tzinfo
from typing import Annotated

from pydantic import AfterValidator, ValidatorFunctionWrapHandler, WrapValidator

_WIDEST_OFFSET = timedelta(hours=15)  # no place has more, and PostgreSQL refuses 16


def _plausible[D: date](moment: D) -> D:
    """Keeps zone arithmetic inside what `datetime` can hold."""
    if not 1000 <= moment.year <= 9000:
        raise ValueError("the year must be between 1000 and 9000")
    return moment


def _day_if_bare(given: object, parse: ValidatorFunctionWrapHandler) -> date:
    moment: datetime = parse(given)
    return moment.date() if re.fullmatch(r"\d{4}-\d\d-\d\d", str(given)) else moment


Moment = Annotated[datetime, AfterValidator(_plausible)]
Day = Annotated[date, AfterValidator(_plausible)]
DayOrMoment = Annotated[datetime, AfterValidator(_plausible), WrapValidator(_day_if_bare)]
# A time on the user's own clock, so without a zone, and to the minute.
LocalTime = Annotated[time, AfterValidator(lambda moment: time(moment.hour, moment.minute))]


def now() -> datetime:
    return datetime.now(UTC)


def aware(moment: datetime, zone: tzinfo) -> datetime:
    """A time without an offset means the user's zone."""
    if (offset := moment.utcoffset()) is None:
        return moment.replace(tzinfo=zone)
    is_odd = abs(offset) > _WIDEST_OFFSET and MINYEAR < moment.year < MAXYEAR
    return moment.astimezone(UTC) if is_odd else moment
