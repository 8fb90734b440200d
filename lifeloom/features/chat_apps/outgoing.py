"""Queues messages for whichever process holds their bot's connection."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self
from uuid import UUID

from sqlalchemy.dialects.postgresql import insert
from sqlmodel import col, delete, select, update

from lifeloom.core import clock
from lifeloom.core.app import Tx
from lifeloom.core.columns import new_id
from lifeloom.features.chat_apps.models import GIVEN_UP, TOPIC, Chat, Outgoing, shared_label
from lifeloom.features.chat_apps.wire.chat_app import Address, Content
from lifeloom.features.chat_apps.wire.kinds import KINDS
from lifeloom.features.chat_apps.wire.markup import Styled

WAKE_TOPIC = "outgoing:"
_INSERT = insert(Outgoing).on_conflict_do_nothing()


@dataclass(frozen=True)
class Route:
    bot_id: UUID
    kind: str
    address: Address
    chat_id: UUID | None = None
    is_push: bool = False

    @classmethod
    def to(cls, chat: Chat, address: Address | None = None, *, is_push: bool = False) -> Self:
        return cls(chat.bot_id, chat.kind, address or chat.address, chat.id, is_push)


def parts_of(tx: Tx, route: Route, text: Styled) -> list[Content]:
    parts = KINDS[route.kind].dialect.split(text.linking_to(tx.app.settings.url))
    return [Content(text=part) for part in parts]


def say(tx: Tx, route: Route, key: str, text: Styled, *, ends_wait: bool = False) -> int:
    contents = parts_of(tx, route, text)
    for first in contents[:1]:
        first.ends_wait = ends_wait
    return queue(tx, route, key, contents)


def queue(
    tx: Tx, route: Route, key: str, contents: Sequence[Content], approval_id: UUID | None = None
) -> int:
    """Once for a key and a chat. Returns the series."""
    chat_label = shared_label(tx.app, route.bot_id, route.address.chat)
    series, first, now = shared_label(tx.app, chat_label, key), new_id(), clock.now()
    rows = [
        Outgoing(
            id=UUID(int=first.int + part),
            user_id=tx.user_id,
            bot_id=route.bot_id,
            chat_id=route.chat_id,
            chat_label=chat_label,
            series=series,
            part=part,
            address=route.address.model_dump(mode="json"),
            content=content.model_dump(mode="json"),
            words=shared_label(tx.app, chat_label, content.text),
            is_push=route.is_push,
            due_at=now,
            approval_id=approval_id,
            stage="pending" if content.kind == "card" else None,
        ).model_dump()
        for part, content in enumerate(contents)
    ]
    if rows:
        tx.connection().execute(_INSERT, rows)
        tx.announce(f"{WAKE_TOPIC}{route.bot_id}")
    return series


def series_of(tx: Tx, part_id: UUID) -> int:
    return tx.need(Outgoing, part_id).series


def try_again(tx: Tx, series: int) -> None:
    """Queue the parts that were given up on."""
    statement = update(Outgoing).where(
        col(Outgoing.series) == series, col(Outgoing.state).in_(GIVEN_UP)
    )
    fresh = statement.values(
        state="queued", due_at=clock.now(), failures=0, is_repeat=False, first_tried_at=None
    )
    for bot_id in tx.connection().execute(fresh.returning(col(Outgoing.bot_id))).scalars():
        tx.announce(f"{WAKE_TOPIC}{bot_id}")
        tx.announce(TOPIC)


def discard(tx: Tx, series: int) -> None:
    given_up = col(Outgoing.state).in_(GIVEN_UP)
    tx.exec(delete(Outgoing).where(col(Outgoing.series) == series, given_up))


def undelivered(tx: Tx) -> list[Outgoing]:
    """The first missing part of each of the latest answers. A push has a state of its own."""
    query = select(Outgoing).where(col(Outgoing.state).in_(GIVEN_UP), ~col(Outgoing.is_push))
    latest = tx.exec(query.order_by(col(Outgoing.id).desc()).limit(200))
    return list({row.series: row for row in latest}.values())
