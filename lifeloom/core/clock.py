"""The one source of the current time. Call it as `clock.now()`, so that tests can move it."""

from datetime import UTC, datetime, tzinfo


def now() -> datetime:
    return datetime.now(UTC)


def aware(moment: datetime, zone: tzinfo) -> datetime:
    """A time without an offset means the user's zone."""
    return moment if moment.tzinfo else moment.replace(tzinfo=zone)
