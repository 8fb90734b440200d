"""What a source has yielded, by its own keys, and what it could not read."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple
from uuid import UUID

from sqlalchemy import ColumnElement
from sqlalchemy.dialects.postgresql import insert
from sqlmodel import col, delete, select, update

from lifeloom.core import clock
from lifeloom.core.app import Tx
from lifeloom.core.columns import new_id
from lifeloom.core.errors import LifeloomError
from lifeloom.core.failures import is_outage, unexpected
from lifeloom.core.paging import Page, Paging, page_of
from lifeloom.services.sources.connector import TOPIC
from lifeloom.services.sources.models import Source, SourceItem, UnreadItem

RAW = "raw"


class Item(NamedTuple):
    key: str
    version: str = ""  # such as an ETag
    event_id: UUID | None = None  # None also once the user has deleted the event


def known(tx: Tx, source_id: UUID, keys: Iterable[str] | None = None) -> dict[str, Item]:
    """The items with these keys, or all."""
    query = select(SourceItem.key, SourceItem.version, SourceItem.event_id)
    query = query.where(SourceItem.source_id == source_id)
    if keys is not None:
        query = query.where(col(SourceItem.digest).in_([_digest(tx, key) for key in keys]))
    return {row[0]: Item(*row) for row in tx.exec(query)}


def versions_only_in(tx: Tx, source_id: UUID) -> set[str]:
    """Among the items without an event, the versions that no other source has or left."""
    query = select(SourceItem.version).where(col(SourceItem.event_id).is_(None))
    others = query.where(col(SourceItem.source_id).is_distinct_from(source_id))
    return set(tx.exec(query.where(SourceItem.source_id == source_id))) - set(tx.exec(others))


def remember(tx: Tx, source_id: UUID, items: Sequence[Item]) -> None:
    shared = {"user_id": tx.user_id, "created_at": clock.now(), "source_id": source_id}
    rows = [
        {"id": new_id(), "digest": _digest(tx, item.key), **item._asdict(), **shared}
        for item in {item.key: item for item in items}.values()
    ]
    if rows:
        statement = insert(SourceItem)
        renewed = {name: statement.excluded[name] for name in ("version", "event_id")}
        tx.connection().execute(
            statement.on_conflict_do_update(index_elements=["source_id", "digest"], set_=renewed),
            rows,
        )


def forget(tx: Tx, source_id: UUID, keys: Iterable[str]) -> None:
    """Those that were set aside go too. Their events stay."""
    if digests := [_digest(tx, key) for key in keys]:
        own = delete(SourceItem).where(col(SourceItem.source_id) == source_id)
        tx.exec(own.where(col(SourceItem.digest).in_(digests)))
        discard_unread(tx, source_id, col(UnreadItem.digest).in_(digests))


def leave(tx: Tx, source_id: UUID, place: bytes) -> None:
    """Keep a removed source's list, so that one added for the same place goes on from it."""
    own = col(SourceItem.source_id) == source_id
    unread = select(UnreadItem.digest).where(UnreadItem.source_id == source_id)
    is_to_read = col(SourceItem.digest).in_(unread) & col(SourceItem.event_id).is_(None)
    tx.exec(delete(SourceItem).where(own, is_to_read))
    again = col(SourceItem.digest).in_(select(SourceItem.digest).where(own).correlate(None))
    tx.exec(delete(SourceItem).where(col(SourceItem.place) == place, again))
    tx.exec(update(SourceItem).where(own).values(source_id=None, place=place))


def adopt(tx: Tx, source_id: UUID, place: bytes) -> None:
    left = update(SourceItem).where(col(SourceItem.place) == place)
    tx.exec(left.values(source_id=source_id, place=None))


def set_aside(tx: Tx, source_id: UUID, key: str, raw: bytes, error: Exception) -> None:
    """Keep an item that could not be read, for `Connector.reread`, and let the sync go on."""
    if is_outage(error):
        raise error
    reason = error if isinstance(error, LifeloomError) else unexpected("reading an item", error)
    same = UnreadItem.source_id == source_id, UnreadItem.digest == _digest(tx, key)
    item = tx.exec(select(UnreadItem).where(*same)).first() or UnreadItem(
        user_id=tx.user_id, source_id=source_id, digest=_digest(tx, key), key=key, error={}
    )
    item.error, item.wants_retry, item.size = reason.stored(), False, len(raw)
    tx.add(item)
    tx.app.files.write(tx.user_id, item.id, RAW, raw)
    tx.announce(TOPIC)


def list_unread(tx: Tx, source_id: UUID, paging: Paging) -> Page[UnreadItem]:
    query = select(UnreadItem).where(UnreadItem.source_id == tx.need(Source, source_id).id)
    return page_of(tx, query, paging)


def read_raw(tx: Tx, item_id: UUID) -> bytes:
    return tx.app.files.read(tx.user_id, tx.need(UnreadItem, item_id).id, RAW)


def settle(tx: Tx, source_id: UUID, key: str) -> None:
    """An item that was set aside has been read, or is gone."""
    discard_unread(tx, source_id, col(UnreadItem.digest) == _digest(tx, key))


def discard_unread(tx: Tx, source_id: UUID, *conditions: ColumnElement[bool]) -> None:
    gone = delete(UnreadItem).where(col(UnreadItem.source_id) == source_id, *conditions)
    for item_id in tx.exec(gone.returning(col(UnreadItem.id))).scalars():
        tx.after_commit.append(partial(tx.app.files.delete, tx.user_id, item_id))
        tx.announce(TOPIC)


def _digest(tx: Tx, key: str) -> bytes:
    return tx.digest("source item", key.encode(errors="surrogatepass"))
