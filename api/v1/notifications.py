"""Notifications: receivers, devices, rules, and what was sent."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from pydantic import BaseModel, Field

from api.access import Full
from api.routing import FullTx, ReaderTx, Router
from api.v1.common import Paged, Trimmed, View
from lifeloom.core import outbox
from lifeloom.core.accounts import preferences
from lifeloom.core.app import Tx
from lifeloom.core.paging import Page
from lifeloom.services.notify import receivers, sending
from lifeloom.services.notify.models import PushStatus, Receiver, ReceiverKind
from lifeloom.services.notify.rules import RULES, PushOptions

router = Router(tags=["notifications"])


class NewReceiver(Trimmed):
    kind: ReceiverKind
    address: str = Field(min_length=1, max_length=2000)
    secret: str = Field(default="", max_length=200, description="signs a webhook's messages")


@dataclass(frozen=True)
class ReceiverView:
    id: UUID
    kind: ReceiverKind | Literal["chat"]
    name: str
    set_by_environment: bool


class NewDevice(BaseModel):
    device_id: str = Field(min_length=1, max_length=200)
    token: str = Field(min_length=1, max_length=4096)
    name: str = Field(default="", max_length=200)


class DeviceView(View):
    id: UUID
    device_id: str
    name: str


class PushView(View):
    id: UUID
    rule: str | None
    note_id: UUID | None
    message: dict[str, Any] | None
    status: PushStatus
    send_at: datetime
    rounds: int
    error: str | None


def _view(receiver: Receiver) -> ReceiverView:
    is_fixed = receiver.id == receivers.FROM_ENVIRONMENT
    return ReceiverView(receiver.id, receiver.kind, receivers.name_of(receiver), is_fixed)


def _options(tx: Tx) -> PushOptions:
    options = preferences.load(tx, PushOptions)
    return options.changed({"rules": {name: options.mode(name) for name in RULES}})


@router.get("/settings/push")
def get_push_options(tx: FullTx) -> PushOptions:
    return _options(tx)


@router.patch("/settings/push")
def change_push_options(tx: FullTx, changes: PushOptions) -> PushOptions:
    """A field or a rule that is left out keeps its value."""
    rules = {"rules": _options(tx).rules | changes.rules}
    preferences.change(tx, PushOptions, changes.model_dump(exclude_unset=True) | rules)
    outbox.settings_changed(tx)  # the schedules follow
    return _options(tx)


@router.get("/receivers")
def list_receivers(tx: FullTx) -> Page[ReceiverView]:
    """In the order in which they are tried; then the chats, which each get every push."""
    chats = [
        ReceiverView(chat.id, "chat", chat.name, set_by_environment=False)
        for chat in receivers.list_outlets(tx)
    ]
    return Page([*map(_view, receivers.list_receivers(tx)), *chats])


@router.post("/receivers", status_code=201)
def add_receiver(tx: FullTx, body: NewReceiver) -> ReceiverView:
    return _view(receivers.add_receiver(tx, body.kind, body.address, body.secret))


@router.post("/receivers/{receiver_id}/test", status_code=204)
def try_receiver(caller: Full, receiver_id: UUID) -> None:
    sending.send_test(caller.app, caller.user_id, receiver_id)


@router.delete("/receivers/{receiver_id}", status_code=204)
def delete_receiver(tx: FullTx, receiver_id: UUID) -> None:
    receivers.remove_receiver(tx, receiver_id)


@router.get("/devices")
def list_devices(tx: FullTx) -> Page[DeviceView]:
    return Page(receivers.list_devices(tx)).map(DeviceView.model_validate)


@router.post("/devices")
def register_device(tx: FullTx, body: NewDevice) -> DeviceView:
    """A webhook receiver gets one message for each device, with its `device_id` and `token`."""
    return DeviceView.model_validate(receivers.register_device(tx, **body.model_dump()))


@router.delete("/devices/{device_id}", status_code=204)
def delete_device(tx: FullTx, device_id: UUID) -> None:
    receivers.remove_device(tx, device_id)


@router.get("/pushes")
def list_pushes(tx: ReaderTx, paging: Paged) -> Page[PushView]:
    return receivers.list_pushes(tx, paging).map(PushView.model_validate)


@router.post("/pushes/{push_id}/resend", status_code=202)
def resend_push(tx: FullTx, push_id: UUID) -> PushView:
    return PushView.model_validate(sending.resend(tx, push_id))
