"""A CalDAV account: its calendars are read, and an approved appointment can be added to one."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from itertools import batched
from uuid import UUID

from pydantic import Field
from sqlmodel import col, select

from lifeloom.core.accounts.users import reach_of, zone_of
from lifeloom.core.app import Tx
from lifeloom.core.columns import new_id
from lifeloom.core.errors import InvalidError
from lifeloom.core.language import marked
from lifeloom.core.network import Reach
from lifeloom.features.calendar import http, mirror, own_calendar
from lifeloom.features.calendar.dav import Calendar, Dav, key_of
from lifeloom.services.sources.connector import Address, Config, Connector, Link, Secret
from lifeloom.services.sources.items import Item
from lifeloom.services.sources.models import Source

KIND = "caldav"
BATCH = 200


class Account(Config):
    url: Address = Field(
        min_length=1,
        title=marked("Server"),
        description=marked("Such as caldav.icloud.com, caldav.fastmail.com or your Nextcloud."),
    )
    username: str = Field(min_length=1, max_length=500, title=marked("User name"))
    password: Secret = Field(
        title=marked("Password"), description=marked("An app password, if offered.")
    )
    calendars: str = Field(
        default="",
        max_length=2000,
        title=marked("Calendars"),
        description=marked("Their names, separated by commas. Leave it empty for all."),
    )

    @property
    def place(self) -> str:
        return f"{self.username} {http.address(self.url).host}"


@dataclass(frozen=True)
class Target:
    """A calendar that can be written to."""

    source_id: UUID
    account: Account
    calendar: Calendar

    @property
    def label(self) -> str:
        return f"{self.calendar.name} ({self.account.place})"


@contextmanager
def _opened(reach: Reach, account: Account) -> Iterator[Dav]:
    with reach.client() as client:
        yield Dav(client, account.url, account.username, account.password)


def _chosen(dav: Dav, account: Account) -> list[Calendar]:
    every = dav.calendars()
    wanted = {name.strip().casefold() for name in re.split("[,，]", account.calendars)} - {""}
    if wanted - {each.name.casefold() for each in every}:
        raise _no_such_calendar([each.name for each in every])
    return [each for each in every if not wanted or each.name.casefold() in wanted]


def _no_such_calendar(names: list[str]) -> InvalidError:
    return InvalidError("Name one of these calendars: $names.", names=", ".join(names))


def _check(link: Link[Account]) -> None:
    with _opened(link.reach, link.config) as dav:
        _chosen(dav, link.config)


def _sync(link: Link[Account]) -> None:
    tags = {each["url"]: each["tag"] for each in link.cursor.get("calendars", [])}
    with _opened(link.reach, link.config) as dav:
        calendars = _chosen(dav, link.config)
        changed = [each for each in calendars if not each.tag or tags.get(each.url) != each.tag]
        if not changed and len(calendars) == len(tags):
            return
        known, present = mirror.known_to(link), set[str]()
        unchanged = tuple(key_of(each.url) for each in calendars if each not in changed)
        for calendar in changed:
            if not _read(link, dav, calendar, known, present):  # so look again next time
                calendars[calendars.index(calendar)] = replace(calendar, tag="")
    gone = [
        item for key, item in known.items() if not (key in present or key.startswith(unchanged))
    ]
    mirror.drop(link, gone)
    with link.transaction() as tx:
        link.advance(tx, {"calendars": [asdict(each) for each in calendars]})


def _read(
    link: Link[Account], dav: Dav, calendar: Calendar, known: dict[str, Item], present: set[str]
) -> bool:
    """Fetch what changed, and add every key to `present`. False if the server held some back."""
    versions, is_complete = dav.versions(calendar), True
    present.update(versions)
    wanted = [k for k, (_, etag) in versions.items() if mirror.is_wanted(known.get(k), etag)]
    for keys in batched(wanted, BATCH):
        bodies = dav.fetch(calendar, [versions[key][0] for key in keys])
        fetched = [mirror.single(k, versions[k][1], bodies[k]) for k in keys if k in bodies]
        mirror.keep_all(link, link.config.place, fetched)
        is_complete &= len(fetched) == len(keys)
    return is_complete


def targets(tx: Tx) -> list[Target]:
    query = select(Source).where(Source.kind == KIND, ~col(Source.paused)).order_by(col(Source.id))
    return [
        Target(source.id, Account.model_validate(source.config), Calendar(**calendar))
        for source in tx.exec(query)
        for calendar in sorted(source.cursor.get("calendars", []), key=lambda each: each["url"])
        if calendar["is_writable"]
    ]


def target_named(tx: Tx, name: str) -> Target:
    """The name may be left out when there is only one."""
    every, wanted = targets(tx), name.casefold()
    found = [t for t in every if wanted in ("", t.calendar.name.casefold(), t.label.casefold())]
    if not found or len({each.label for each in found}) > 1:
        raise _no_such_calendar([each.label for each in every])
    return found[0]


def add(tx: Tx, target: Target, new: own_calendar.NewAppointment) -> None:
    """It is stored as the source's own item, so the next sync finds nothing new."""
    uid = str(new_id())
    url = f"{target.calendar.url}{uid}.ics"
    ics = own_calendar.as_ics(new, uid, zone_of(tx), defines_zone=True)
    with _opened(reach_of(tx), target.account) as dav:
        dav.put(url, ics)
    if tx.get(Source, target.source_id, with_for_update={"key_share": True}):  # as a sync locks it
        fetched = mirror.single(key_of(url), "", ics)
        mirror.keep(tx, target.source_id, target.account.place, [fetched])


CONNECTOR = Connector(
    kind=KIND,
    title=marked("CalDAV calendar"),
    about=marked("iCloud, Fastmail, Nextcloud and others. With your approval, chat can add to it."),
    config=Account,
    name=lambda account: account.place,
    place=lambda account: (account.url.rstrip("/"), account.username, account.calendars),
    check=_check,
    sync=_sync,
    reread=lambda link, key, raw: mirror.reread(link, link.config.place, key, raw),
)
