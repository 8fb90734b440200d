"""Where a user's pushes go, in the order in which they are tried."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any
from urllib.parse import urlsplit
from uuid import UUID

from pydantic import TypeAdapter
from sqlmodel import col, select

from lifeloom.core.accounts import preferences
from lifeloom.core.accounts.users import is_owner, reach_of
from lifeloom.core.app import Tx
from lifeloom.core.errors import too_many
from lifeloom.core.network import Reach
from lifeloom.core.offers import offered
from lifeloom.core.paging import Page, Paging, page_of
from lifeloom.services.notify import apprise
from lifeloom.services.notify.models import Device, Push, Receiver, ReceiverKind
from lifeloom.services.remote import smtp, webhooks

FROM_ENVIRONMENT = UUID(int=0)
MAX_RECEIVERS = MAX_DEVICES = 20

type Message = dict[str, Any]  # title, body and data; and whole_body, if body is cut


@dataclass(frozen=True)
class Target:
    key: str
    send: Callable[[Message, str], object]  # given the message and its id


@dataclass(frozen=True)
class Outlet:
    """A place, such as a chat, that gets every push, whichever receiver takes it too."""

    id: UUID
    name: str
    target: Target


@dataclass(frozen=True)
class Channel:
    """A feature's outlets."""

    outlets: Callable[[Tx], list[Outlet]]
    mute: Callable[[Tx, UUID], bool]  # whether the id was one of its own


def list_receivers(tx: Tx) -> list[Receiver]:
    saved = list(tx.exec(select(Receiver).order_by(col(Receiver.created_at), col(Receiver.id))))
    url, secret = tx.app.settings.push_webhook_url, tx.app.settings.push_webhook_secret
    if not (url and is_owner(tx)):
        return saved
    given = Receiver(
        id=FROM_ENVIRONMENT, user_id=tx.user_id, kind="webhook", address=url.get_secret_value()
    )
    given.secret = secret.get_secret_value() if secret else ""
    return [given, *saved]


def list_outlets(tx: Tx) -> list[Outlet]:
    return [outlet for channel in offered(Channel) for outlet in channel.outlets(tx)]


def routes_of(tx: Tx) -> list[list[list[Target]]]:
    """Independent routes. Each is a list of receivers that stand in for one another."""
    in_turn = [targets_of(tx, each) for each in list_receivers(tx)]
    return [in_turn, *([[outlet.target]] for outlet in list_outlets(tx))]


def targets_named(tx: Tx, receiver_id: UUID) -> list[Target]:
    """Those of one receiver or outlet."""
    named = [each.target for each in list_outlets(tx) if each.id == receiver_id]
    listed = [each for each in list_receivers(tx) if each.id == receiver_id]
    return named or targets_of(tx, listed[0] if listed else tx.need(Receiver, receiver_id))


def remove_receiver(tx: Tx, receiver_id: UUID) -> None:
    if not any(channel.mute(tx, receiver_id) for channel in offered(Channel)):
        tx.delete(tx.need(Receiver, receiver_id))


def name_of(receiver: Receiver) -> str:
    """Addresses hold secrets, so only this much is shown."""
    if receiver.kind == "apprise":
        return receiver.address.partition(":")[0]
    return (
        receiver.address if receiver.kind == "mail" else urlsplit(receiver.address).hostname or ""
    )


def add_receiver(tx: Tx, kind: ReceiverKind, address: str, secret: str) -> Receiver:
    if len(list_receivers(tx)) >= MAX_RECEIVERS:
        raise too_many(MAX_RECEIVERS)
    receiver = Receiver(user_id=tx.user_id, kind=kind, address=address, secret=secret)
    if kind == "webhook":
        _webhook(receiver)
    elif kind == "apprise":
        apprise.check(address, reach_of(tx))
    else:
        TypeAdapter(smtp.Address).validate_python(address)
        preferences.load(tx, smtp.Mailer).require()
    tx.add(receiver)
    return receiver


def list_devices(tx: Tx) -> list[Device]:
    return list(tx.exec(select(Device).order_by(col(Device.id))))


def register_device(tx: Tx, device_id: str, token: str, name: str) -> Device:
    """Registering a known device again updates it."""
    tx.serialise("devices")
    known = list_devices(tx)
    device = next((each for each in known if each.device_id == device_id), None)
    if device is None:
        if len(known) >= MAX_DEVICES:
            raise too_many(MAX_DEVICES)
        device = Device(user_id=tx.user_id, device_id=device_id, token=token, name=name)
    device.token, device.name = token, name
    tx.add(device)
    return device


def remove_device(tx: Tx, device_id: UUID) -> None:
    tx.delete(tx.need(Device, device_id))


def list_pushes(tx: Tx, paging: Paging) -> Page[Push]:
    """What was sent to the receivers, or waits to be."""
    return page_of(tx, select(Push), paging)


def targets_of(tx: Tx, receiver: Receiver) -> list[Target]:
    key, reach = receiver.id.hex, reach_of(tx)
    if receiver.kind == "apprise":
        return [Target(key, partial(_notify, reach, receiver.address))]
    if receiver.kind == "mail":
        mailer = preferences.load(tx, smtp.Mailer)
        return [Target(key, partial(_mail, reach, mailer, receiver.address))]
    devices = [
        Target(f"{key} {each.id.hex}", partial(_post, reach, receiver, each))
        for each in list_devices(tx)
    ]
    return devices or [Target(key, partial(_post, reach, receiver, None))]


def _notify(reach: Reach, address: str, message: Message, message_id: str) -> None:
    apprise.notify(address, message["title"], message["body"], reach)


def _post(
    reach: Reach, receiver: Receiver, device: Device | None, message: Message, message_id: str
) -> None:
    message = {name: message[name] for name in ("title", "body", "data")}
    if device:
        message = message | {"device_id": device.device_id, "token": device.token}
        message_id += f"_{device.id.hex[-12:]}"
    webhooks.post(_webhook(receiver), message, message_id, reach=reach)


def _mail(reach: Reach, mailer: smtp.Mailer, to: str, message: Message, message_id: str) -> None:
    text = f"{message['body']}\n\n{message['data']['url']}"
    smtp.send_mail(mailer, [to], " ".join(message["title"].split()), text, reach)


def _webhook(receiver: Receiver) -> webhooks.Webhook:
    return webhooks.Webhook(name="push", url=receiver.address, secret=receiver.secret)
