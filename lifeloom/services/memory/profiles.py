"""The user and the others in their household."""

import re
from collections.abc import Sequence
from datetime import date, datetime
from uuid import UUID

from sqlmodel import col, select

from lifeloom.core.accounts.users import localise, today
from lifeloom.core.app import Tx
from lifeloom.core.columns import new_id
from lifeloom.core.errors import ConflictError, InvalidError
from lifeloom.services.events import stream
from lifeloom.services.events.models import Event
from lifeloom.services.memory.models import Profile
from lifeloom.services.memory.wording import fold

TOPIC = "family"
NOTE_KIND, STORY_KIND = "profile_note", "story"  # of events
MAX_PROFILES = 199  # beside the user's own, so that one page holds them all
_OTHERS = select(Profile).where(~col(Profile.is_self)).order_by(col(Profile.id))


def own(tx: Tx) -> Profile:
    """It is made on first use."""
    query = select(Profile).where(col(Profile.is_self))
    if profile := tx.exec(query).first():
        return profile
    tx.serialise(TOPIC)
    if (profile := tx.exec(query).first()) is None:
        name = localise(tx, "Me")
        tx.add(profile := Profile(user_id=tx.user_id, name=name, is_self=True))
        tx.flush()
    return profile


def get(tx: Tx, profile_id: UUID) -> Profile:
    return tx.need(Profile, profile_id)


def others(tx: Tx) -> Sequence[Profile]:
    return tx.exec(_OTHERS).all()


def add(tx: Tx, name: str, birth_date: date | None = None) -> Profile:
    tx.serialise(TOPIC)
    if len(others(tx)) >= MAX_PROFILES:
        raise ConflictError("There are $n profiles already. Delete one first.", n=MAX_PROFILES)
    profile = Profile(user_id=tx.user_id, name=name, birth_date=_past(tx, birth_date))
    tx.add(profile)
    tx.flush()
    tx.announce(TOPIC)
    return profile


def change(tx: Tx, profile_id: UUID, name: str, birth_date: date | None) -> Profile:
    profile = tx.need(Profile, profile_id, lock=True)
    profile.name, profile.birth_date = name, _past(tx, birth_date)
    tx.announce(TOPIC)
    return profile


def remove(tx: Tx, profile_id: UUID, sources: Sequence[str]) -> None:
    """With its memories, and its events from these sources."""
    tx.lock_events()
    profile = tx.need(Profile, profile_id)
    if profile.is_self:
        raise ConflictError("Your own profile stays. Delete its stories or memories instead.")
    for source in sources:
        stream.delete_thread(tx, source, str(profile_id))
    tx.delete(profile)
    tx.announce(TOPIC)


def find(tx: Tx, name: str) -> Profile:
    """By name or id. No name means the only other profile, or the user if there is none."""
    household = others(tx)
    found = [each for each in household if fold(name) in (fold(each.name), str(each.id))]
    if not found and (fold(name) in ("me", "user", "我") or not (name or household)):
        return own(tx)
    if len(found := found if name else list(household)) != 1:
        names = "; ".join(["me", *(f"{each.name} ({each.id})" for each in household)])
        raise InvalidError(
            "Name one of these profiles, or add one under Family: $names", names=names
        )
    return found[0]


def named_in(tx: Tx, text: str) -> list[Profile]:
    return [each for each in others(tx) if pattern_of(each.name).search(text)]


def pattern_of(name: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z]){re.escape(name)}(?![a-z])", re.I)


def age_of(tx: Tx, profile: Profile) -> int | None:
    if (born := profile.birth_date) is None:
        return None
    day = today(tx)
    return day.year - born.year - ((day.month, day.day) < (born.month, born.day))


def add_event(
    tx: Tx, profile_id: UUID, source: str, kind: str, text: str, moment: datetime
) -> Event:
    """It is neither indexed nor reasoned about, so nothing takes it for the user's own life."""
    draft = stream.Draft(
        source=source,
        external_id=str(new_id()),
        kind=kind,
        title=localise(tx, "About $name", name=tx.need(Profile, profile_id).name),
        text=text,
        occurred_at=moment,
        thread=str(profile_id),
        own_words=True,
        quiet=True,
    )
    return tx.need(Event, stream.store(tx, [draft]).ids[0])


def _past(tx: Tx, birth_date: date | None) -> date | None:
    if birth_date and birth_date > today(tx):
        raise InvalidError("That birth date is in the future. Correct it, or leave it out.")
    return birth_date
