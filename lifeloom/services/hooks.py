"""Moments at which a feature takes part in another's work."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from uuid import UUID
from zoneinfo import ZoneInfo

from lifeloom.core.app import Tx


@dataclass(frozen=True)
class AfterReply:
    """Goes over a chat reply that cites or wrote something, in the transaction that stores it."""

    run: Callable[[Tx, UUID], None]


@dataclass(frozen=True)
class AfterRestore:
    """Sets aside what may have been done since the backup was made."""

    run: Callable[[Tx], None]


@dataclass(frozen=True)
class AfterSentAgain:
    """A stored file has come again: from the user, or attached by another sender."""

    run: Callable[[Tx, UUID], None]


@dataclass(frozen=True)
class AfterZoneChange:
    """Works out again what was derived from the user's zone. It is given the old one."""

    run: Callable[[Tx, ZoneInfo], None]


@dataclass(frozen=True)
class Grants:
    """Access that a user has given, and that a restore must not revive once it is taken back."""

    held: Callable[[Tx], Collection[UUID]]
    # Revokes all others. Given None, since nothing is known, it says what to set up again.
    keep_only: Callable[[Tx, Collection[UUID] | None], list[str]]


@dataclass(frozen=True)
class BeforeClosing:
    """Ends what an account has running, in the transaction that closes it."""

    run: Callable[[Tx], None]


@dataclass(frozen=True)
class BeforeDeletion:
    """Removes what repeats the words of events, while those can still be read."""

    run: Callable[[Tx, Sequence[UUID]], None]


@dataclass(frozen=True)
class BeforeExpiry:
    """Keeps what must outlive events that are deleted only for their age."""

    run: Callable[[Tx, Sequence[UUID]], None]


@dataclass(frozen=True)
class MeetingTimes:
    """When the user's meetings began, from one day up to another."""

    between: Callable[[Tx, date, date], list[datetime]]


type Hook = (
    AfterReply
    | AfterRestore
    | AfterSentAgain
    | AfterZoneChange
    | BeforeClosing
    | BeforeDeletion
    | BeforeExpiry
    | Grants
    | MeetingTimes
)
