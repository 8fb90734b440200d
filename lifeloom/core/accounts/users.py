"""Users, with their zone and language."""

from datetime import UTC, date, datetime, time, timedelta
from functools import cache
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

import tzlocal
from sqlmodel import col, select

from lifeloom.core import clock
from lifeloom.core.accounts.models import User
from lifeloom.core.app import SYSTEM, App, Tx
from lifeloom.core.errors import ConflictError, ForbiddenError, InvalidError, NotFoundError
from lifeloom.core.language import Language, translate
from lifeloom.core.network import Reach
from lifeloom.core.paging import Page, Paging, offset_of

OWNER_NAME = "owner"
_UNSET_CLOCK = datetime(1971, 1, 1, tzinfo=UTC)


@cache
def owner_id(app: App) -> int:
    """The owner is created on first use and never changes."""
    with app.transaction(SYSTEM) as tx:
        tx.serialise("users")
        owner = tx.exec(select(User).where(col(User.is_owner))).first()
        return (owner or add_user(tx, OWNER_NAME, is_owner=True)).id


def add_user(
    system: Tx, name: str, *, is_owner: bool = False, allowance: int | None = None
) -> User:
    name = name.strip()
    if not (0 < len(name) <= 100 and name.isprintable()):
        raise InvalidError("A user's name needs 1 to 100 characters.")
    system.serialise("users")
    if find_user(system, name):
        raise ConflictError("There is already a user called $name. Choose another name.", name=name)
    user = User(
        name=name,
        name_digest=_name_digest(system, name),
        is_owner=is_owner,
        allowance=allowance,
        derived_zone=((is_owner and system.app.settings.timezone) or machine_zone()).key,
    )
    system.add(user)
    system.flush()
    return user


def find_user(system: Tx, name: str) -> User | None:
    query = select(User).where(User.name_digest == _name_digest(system, name))
    return system.exec(query).first()


def list_users(app: App, paging: Paging) -> Page[User]:
    """The oldest first."""
    start = offset_of(paging)
    query = select(User).where(~col(User.is_closed)).order_by(col(User.id))
    with app.transaction(SYSTEM) as system:
        found = system.exec(query.offset(start).limit(paging.limit + 1)).all()
    cursor = str(start + paging.limit) if len(found) > paging.limit else None
    return Page(found[: paging.limit], cursor)


def all_user_ids(app: App) -> list[int]:
    with app.transaction(SYSTEM) as tx:
        return list(tx.exec(select(User.id).where(~col(User.is_closed))))


def is_open(app: App, user_id: int) -> bool:
    with app.transaction(user_id) as tx:
        return tx.exec(select(User.is_closed)).first() is False


def invited_user(tx: Tx, user_id: int, *, lock: bool = False) -> User:
    user = tx.get(User, user_id, with_for_update={"key_share": True} if lock else None)
    if user is None or user.is_closed:
        raise NotFoundError("There is no such user. They may have been deleted.")
    if user.is_owner:
        raise ConflictError("That is for invited users. It cannot be done to the owner's account.")
    return user


def borrower_ids(app: App) -> list[int]:
    """Those who may use the owner's model."""
    with app.transaction(SYSTEM) as tx:
        return list(tx.exec(select(User.id).where(col(User.allowance).is_not(None))))


def current_user(tx: Tx) -> User:
    # The identity map holds rows weakly; this keeps the user for the whole transaction.
    if "user" not in tx.info:
        tx.info["user"] = tx.get_one(User, tx.user_id)
    user: User = tx.info["user"]
    return user


def is_owner(tx: Tx) -> bool:
    return tx.user_id == owner_id(tx.app)


def require_owner(tx: Tx) -> None:
    if not is_owner(tx):
        raise ForbiddenError("Only the owner of this Lifeloom can do that.")


def zone_of(tx: Tx) -> ZoneInfo:
    if tx.app.settings.timezone and is_owner(tx):
        return tx.app.settings.timezone
    chosen = current_user(tx).timezone
    return ZoneInfo(chosen) if chosen else machine_zone()


@cache
def machine_zone() -> ZoneInfo:
    """Always a named zone, as schedules need. A container's /etc/localtime often has no name."""
    local, names = tzlocal.get_localzone(), available_timezones()
    if local.key in names:
        return local
    days = [clock.now() + timedelta(days) for days in range(0, 365, 5)]

    def offsets(zone: ZoneInfo) -> list[timedelta | None]:
        return [day.astimezone(zone).utcoffset() for day in days]

    zones = map(ZoneInfo, ["UTC", *sorted(names)])
    return next((zone for zone in zones if offsets(zone) == offsets(local)), ZoneInfo("UTC"))


def local_now(tx: Tx) -> datetime:
    return clock.now().astimezone(zone_of(tx))


def wall_time(tx: Tx, moment: datetime) -> datetime:
    """What the user's clock shows then, without a zone."""
    return (moment.astimezone(zone_of(tx)) if moment.tzinfo else moment).replace(tzinfo=None)


def today(tx: Tx) -> date:
    return local_now(tx).date()


def start_of(tx: Tx, day: date) -> datetime:
    return datetime.combine(day, time(), zone_of(tx))


def first_plausible(
    tx: Tx, *moments: datetime | None, earliest: datetime = _UNSET_CLOCK
) -> datetime | None:
    """The first of these that a working clock could have given for something that has happened."""
    latest = clock.now() + timedelta(days=1)
    dated = (clock.aware(moment, zone_of(tx)) for moment in moments if moment)
    return next((moment for moment in dated if earliest < moment < latest), None)


def day_of(tx: Tx, moment: datetime) -> tuple[datetime, datetime]:
    """The start and end of the user's day that holds `moment`."""
    return day_in(zone_of(tx), moment)


def day_in(zone: ZoneInfo, moment: datetime) -> tuple[datetime, datetime]:
    day = moment.astimezone(zone).date()
    return datetime.combine(day, time(), zone), datetime.combine(day + timedelta(1), time(), zone)


def set_language(tx: Tx, language: Language) -> None:
    current_user(tx).language = language


def language_for(tx: Tx) -> Language:
    return current_user(tx).language or "en"


def _name_digest(system: Tx, name: str) -> bytes:
    return system.digest("user name", name.strip().casefold())


def reach_of(tx: Tx) -> Reach:
    return Reach(is_owner(tx), tx.app.settings.guest_networks)


def localise(tx: Tx, template: str, /, **values: object) -> str:
    """Translate into the user's language."""
    return translate(language_for(tx), template, **values)


def within_days(tx: Tx, moment: Any, first: date | None, last: date | None) -> list[Any]:
    """The conditions for a column to lie in these days of the user's, the last included."""
    since = [moment >= start_of(tx, first)] if first else []
    return [*since, moment < start_of(tx, last + timedelta(days=1))] if last else since
