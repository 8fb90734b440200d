"""What a kind of source provides."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from typing import Annotated, Any
from uuid import UUID

from pydantic import BaseModel, ConfigDict, Field

from lifeloom.core import clock
from lifeloom.core.accounts import quota
from lifeloom.core.accounts.users import reach_of
from lifeloom.core.app import App, Tx
from lifeloom.core.errors import LifeloomError
from lifeloom.core.network import Reach
from lifeloom.core.offers import offered
from lifeloom.services.sources.models import Source

TOPIC = "sources"

# Never shown again once saved.
Secret = Annotated[str, Field(max_length=20_000, repr=False, json_schema_extra={"secret": True})]
# Where secrets are sent: changing one asks for them again.
Address = Annotated[str, Field(max_length=2000, json_schema_extra={"address": True})]


class Config(BaseModel):
    """The console makes its form from the fields that have a (marked) `title`."""

    model_config = ConfigDict(str_strip_whitespace=True)


class SignInError(LifeloomError):
    """The credentials were refused. Nothing is tried again until the user acts."""

    status = 422


class SupersededError(Exception):
    """The source was changed, paused or deleted during its sync."""


class Link[C: Config]:
    """One source, for the length of a check or a sync."""

    def __init__(self, tx: Tx, source: Source, config: C) -> None:
        self.app: App = tx.app
        self.reach: Reach = reach_of(tx)
        self.user_id, self.id, self.name = tx.user_id, source.id, source.name
        self.config, self.cursor = config, source.cursor
        self._revision = source.revision

    @contextmanager
    def transaction(self) -> Iterator[Tx]:
        """Store through this: it ends the sync if the source has changed, or storage is full."""
        with self.app.transaction(self.user_id) as tx:
            source = tx.get(Source, self.id, with_for_update={"key_share": True})
            if source is None or source.revision != self._revision:
                raise SupersededError
            tx.info["source"] = source  # keeps it in the session
            yield tx
            quota.check(tx)

    def advance(self, tx: Tx, cursor: dict[str, Any] | None = None, received: int = 0) -> None:
        """Save progress with the items that it covers, so that a killed sync resumes here."""
        source = tx.need(Source, self.id)
        if cursor is not None:
            source.cursor = self.cursor = {**cursor}
        if received:
            source.received += received
            source.received_at = clock.now()
            tx.announce(TOPIC)

    def keep(self, tx: Tx, config: C) -> None:
        """Save credentials that the service renewed."""
        self.config = config
        tx.need(Source, self.id).config = config.model_dump(mode="json")


@dataclass(frozen=True, kw_only=True)
class Connector[C: Config]:
    kind: str
    title: str  # marked
    about: str  # marked: one sentence for the list of kinds
    config: type[C]
    name: Callable[[C], str]  # a new source's name
    # What it reads, however it signs in. One added for the same again goes on from the same items.
    place: Callable[[C], object] | None = None
    # Tries the settings before they are saved, and may complete them in `link.config`.
    check: Callable[[Link[C]], None] = lambda link: None
    # Fetches what is new. It may return when to come back, in place of `every`.
    sync: Callable[[Link[C]], timedelta | None] | None = None  # None: the source sends by itself
    every: timedelta = timedelta(minutes=15)
    quiet_after: timedelta | None = None  # alert when it yields nothing for this long
    reread: Callable[[Link[C], str, bytes], None] | None = None  # an item that was set aside
    # Runs before the source is deleted; the flag says whether what it yielded goes too.
    remove: Callable[[Tx, UUID, C, bool], None] = lambda tx, source_id, config, erase: None
    owner_only: bool = False
    page: str | None = None  # sets it up, if the plain form cannot


@cache
def connectors() -> Mapping[str, Connector[Any]]:
    return {connector.kind: connector for connector in offered(Connector)}
