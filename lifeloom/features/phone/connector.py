"""Phones. Each is a source that shares its id with its token, and sends by itself."""

from datetime import timedelta
from typing import Literal
from uuid import UUID

from sqlalchemy.dialects.postgresql import insert
from sqlmodel import col, delete

from lifeloom.core import clock, outbox
from lifeloom.core.accounts.credentials import issue
from lifeloom.core.accounts.models import Scope, Token
from lifeloom.core.app import Tx
from lifeloom.core.errors import InvalidError
from lifeloom.core.language import marked
from lifeloom.features.phone.formats import PhoneMessage
from lifeloom.features.phone.messages import Receipt, receive
from lifeloom.services.events.models import Upload
from lifeloom.services.events.stream import delete_upload
from lifeloom.services.sources import items
from lifeloom.services.sources.connector import TOPIC, Config, Connector, Link
from lifeloom.services.sources.models import Source

KIND = "phone"
Use = Literal["messages", "evatar"]


class Phone(Config):
    use: Use = "evatar"  # a token for "messages" cannot read anything


def add_phone(tx: Tx, name: str, use: Use) -> tuple[UUID, str]:
    """Its id, and its token."""
    token, secret = issue(tx, "api", name, Scope.DEVICE)
    _create(tx, token, Phone(use=use))
    return token.id, secret


def phone_of(tx: Tx, token_id: UUID, *, lock: bool = False) -> Source:
    """A device token that was made on its own becomes a phone when it is first used."""
    if phone := tx.get(Source, token_id, with_for_update=lock or None):
        return phone
    _create(tx, tx.need(Token, token_id), Phone())
    return tx.need(Source, token_id, lock=lock)


def heard_from(tx: Tx, phone: Source, is_new: bool) -> None:
    phone.received += is_new
    phone.received_at = phone.succeeded_at = clock.now()
    tx.announce(TOPIC)


def take_message(tx: Tx, token_id: UUID | None, message: PhoneMessage) -> Receipt:
    """`token_id` is None for a caller that is not a phone."""
    phone = phone_of(tx, token_id, lock=True) if token_id else None
    receipt = receive(tx, message)
    if phone:
        heard_from(tx, phone, receipt.outcome == "stored")
        if receipt.event_id:
            items.remember(tx, phone.id, [items.Item(str(receipt.event_id), "", receipt.event_id)])
    return receipt


def _create(tx: Tx, token: Token, phone: Phone) -> None:
    source = Source(
        id=token.id, user_id=tx.user_id, kind=KIND, name=token.name, config=phone.model_dump()
    )
    tx.connection().execute(insert(Source).on_conflict_do_nothing(), source.model_dump())
    outbox.settings_changed(tx)  # a first source creates the schedule that notices a silence
    tx.announce(TOPIC)


def _refuse(link: Link[Phone]) -> None:
    raise InvalidError("A phone needs a token of its own. Add it with POST /api/v1/phones.")


def _revoke(tx: Tx, source_id: UUID, phone: Phone, erase: bool) -> None:
    tx.exec(delete(Token).where(col(Token.id) == source_id))
    if not erase:
        items.leave(tx, source_id, source_id.bytes)  # so that erasing another phone spares them
        return
    for upload_id in items.versions_only_in(tx, source_id) - {""}:  # a screenshot's is its upload
        upload = tx.get(Upload, UUID(upload_id))
        if upload and upload.is_from_phones:
            delete_upload(tx, upload.id)


CONNECTOR = Connector(
    kind=KIND,
    title=marked("Phone"),
    about=marked("Texts and notifications, or screenshots through the Evatar app."),
    config=Phone,
    name=lambda phone: KIND,
    check=_refuse,
    quiet_after=timedelta(days=7),
    remove=_revoke,
    page="/settings/sources/phone",
)
