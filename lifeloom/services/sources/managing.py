"""Adds, changes, lists and removes a user's sources."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from pydantic import ValidationError
from sqlmodel import col, func, select

from lifeloom.core import clock, outbox
from lifeloom.core.accounts.users import require_owner
from lifeloom.core.app import App, Tx
from lifeloom.core.errors import ConflictError, InvalidError, invalid
from lifeloom.core.language import Language, explain_stored
from lifeloom.services.sources import holders, items, syncing
from lifeloom.services.sources.alerts import is_quiet
from lifeloom.services.sources.connector import TOPIC, Config, Connector, Link, connectors
from lifeloom.services.sources.models import Source, UnreadItem

MAX_SOURCES = 100
_SHOWN = {"id", "kind", "name", "succeeded_at", "received_at", "received"}

State = Literal["ok", "syncing", "paused", "failing", "needs_sign_in", "storage_full", "quiet"]


@dataclass(frozen=True)
class SourceView:
    id: UUID
    kind: str
    name: str
    config: dict[str, Any]  # without secrets
    state: State
    error: str | None
    succeeded_at: datetime | None
    received_at: datetime | None
    received: int
    unread: int


def connector_for(tx: Tx, kind: str) -> Connector[Any]:
    if kind not in connectors():
        raise InvalidError("The kinds of source are: $kinds.", kinds=", ".join(connectors()))
    if connectors()[kind].owner_only:
        require_owner(tx)
    return connectors()[kind]


def check(app: App, user_id: int, kind: str, given: dict[str, Any]) -> Config:
    """Try settings without saving them. Returns them as the service completed them."""
    with app.transaction(user_id) as tx:
        connector = connector_for(tx, kind)
        try:
            config = connector.config.model_validate(given)
        except ValidationError as error:
            raise invalid(error.errors()) from None
        link = Link(tx, Source(user_id=user_id, kind=kind, name="", config={}), config)
    connector.check(link)
    checked: Config = link.config
    return checked


def add(tx: Tx, kind: str, config: Config, name: str = "") -> Source:
    """Save settings that passed `check`, and start the first sync."""
    connector, stored = connector_for(tx, kind), config.model_dump(mode="json")
    tx.serialise("sources")
    others = tx.exec(select(Source)).all()
    if len(others) >= MAX_SOURCES:
        raise InvalidError("You have $n sources, which is the limit. Remove one.", n=MAX_SOURCES)
    if any((other.kind, other.config) == (kind, stored) for other in others):
        raise ConflictError("That source is connected already. Change it in the list of sources.")
    source = Source(
        user_id=tx.user_id, kind=kind, name=name or connector.name(config), config=stored
    )
    tx.add(source)
    if place := _place(tx, source):
        tx.flush()
        items.adopt(tx, source.id, place)
    syncing.request(tx, source)
    outbox.settings_changed(tx)  # a first source creates the schedule
    return source


def check_changes(app: App, user_id: int, source_id: UUID, changes: dict[str, Any]) -> Config:
    with app.transaction(user_id) as tx:
        source = tx.need(Source, source_id)
    return check(app, user_id, source.kind, merged(source, changes))


def merged(source: Source, changes: dict[str, Any]) -> dict[str, Any]:
    """The saved settings with these changes. A secret does not follow to another address."""
    kind = connectors()[source.kind].config
    moved = any(
        name in changes and changes[name] != source.config.get(name)
        for name in fields_marked(kind, "address")
    )
    dropped = fields_marked(kind, "secret") if moved else []
    return {name: value for name, value in source.config.items() if name not in dropped} | changes


def change(
    tx: Tx,
    source_id: UUID,
    config: Config | None = None,
    name: str | None = None,
    paused: bool | None = None,
) -> Source:
    source = tx.need(Source, source_id, lock=True)
    source.name = name or source.name
    if config is not None:
        source.config, source.error, source.failures = config.model_dump(mode="json"), None, 0
    if paused and not connectors()[source.kind].sync:
        raise InvalidError(
            "This source sends by itself, so it cannot be paused. Remove it instead."
        )
    if paused is not None:
        source.paused = paused
    if config is not None or paused is not None:
        source.revision += 1
        syncing.request(tx, source)
    tx.announce(TOPIC)
    return source


def remove(tx: Tx, source_id: UUID, erase: bool) -> None:
    """With `erase`, what it yielded goes too, unless another source or a file holds it."""
    source = tx.need(Source, source_id, lock=True)
    connector = connectors()[source.kind]
    connector.remove(tx, source.id, connector.config.model_validate(source.config), erase)
    if erase:
        holders.erase_source(tx, source.id)
    elif place := _place(tx, source):
        items.leave(tx, source.id, place)
    items.discard_unread(tx, source.id)
    outbox.cancel(tx, [source.id])
    tx.flush()
    tx.delete(source)
    outbox.settings_changed(tx)
    tx.announce(TOPIC)


def _place(tx: Tx, source: Source) -> bytes | None:
    connector = connectors()[source.kind]
    if connector.place is None:
        return None
    place = connector.place(connector.config.model_validate(source.config))
    return tx.digest("source place", ascii(place))


def sync_now(tx: Tx, source_id: UUID) -> None:
    """And try again whatever could not be read."""
    syncing.retry_unread(tx, tx.need(Source, source_id, lock=True))


def view_source(tx: Tx, source_id: UUID, language: Language = "en") -> SourceView:
    return views(tx, [tx.need(Source, source_id)], language)[0]


def sources_of(tx: Tx, *kinds: str) -> list[Source]:
    query = select(Source).where(col(Source.kind).in_(kinds or connectors()))
    return list(tx.exec(query.order_by(col(Source.id))))


def views(tx: Tx, sources: list[Source], language: Language = "en") -> list[SourceView]:
    tx.flush()
    busy = syncing.under_way(tx)
    counted = select(UnreadItem.source_id, func.count()).group_by(col(UnreadItem.source_id))
    unread = dict(tx.exec(counted).all())

    def view(source: Source) -> SourceView:
        secrets = fields_marked(connectors()[source.kind].config, "secret")
        return SourceView(
            **source.model_dump(include=_SHOWN),
            config={name: value for name, value in source.config.items() if name not in secrets},
            state=_state(source, source.id in busy),
            error=explain_stored(language, source.error),
            unread=unread.get(source.id, 0),
        )

    return [view(source) for source in sources]


def _state(source: Source, is_busy: bool) -> State:
    if source.paused:
        return "paused"
    if is_busy:
        return "syncing"
    if syncing.room_needed(source):
        return "storage_full"
    if source.error:
        return "failing" if source.next_sync_at else "needs_sign_in"
    return "quiet" if is_quiet(source, clock.now()) else "ok"


def fields_marked(config: type[Config], mark: str) -> list[str]:
    extras = {name: field.json_schema_extra for name, field in config.model_fields.items()}
    return [name for name, extra in extras.items() if isinstance(extra, dict) and mark in extra]
