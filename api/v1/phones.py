"""Phones, their messages, and which apps' notifications are kept."""

import io
import json
from dataclasses import dataclass
from typing import Annotated
from urllib.parse import parse_qsl
from uuid import UUID

from fastapi import Depends, Request
from pydantic import BaseModel, Field

from api.access import Full
from api.android.address import phone_token
from api.routing import FullTx, ReaderTx, Router, SenderTx
from lifeloom.core.accounts import preferences
from lifeloom.core.errors import InvalidError
from lifeloom.features.phone import apps, connector
from lifeloom.features.phone.formats import PhoneMessage
from lifeloom.features.phone.messages import Receipt

router = Router(tags=["phones"])
_SCHEMA = {"schema": PhoneMessage.model_json_schema()}
_BODY = {"application/json": _SCHEMA, "application/x-www-form-urlencoded": _SCHEMA}


class NewPhone(BaseModel):
    name: str = Field(min_length=1, max_length=100)
    use: connector.Use = "messages"
    server: str = Field(
        default="",
        max_length=300,
        pattern=r"^(https?://[^\s?#]+)?$",
        description="where the phone reaches Lifeloom; by default LIFELOOM_PUBLIC_URL",
    )


@dataclass(frozen=True)
class Pairing:
    id: UUID
    token: str
    url: str
    qr: str  # the address as an SVG


class AppChoice(BaseModel):
    app: apps.Package
    allowed: bool


@router.post("/phones", status_code=201)
def add_phone(caller: Full, new: NewPhone) -> Pairing:
    """The token is shown once. Removing the phone from /sources revokes it."""
    import segno

    with caller.transaction() as tx:
        phone_id, token = connector.add_phone(tx, new.name, new.use)
    url = f"{new.server.rstrip('/') or caller.app.settings.url}/d/{token}"
    url += "/messages" if new.use == "messages" else ""
    picture = io.BytesIO()
    segno.make(url).save(picture, kind="svg", omitsize=True, light="white")
    return Pairing(phone_id, token, url, picture.getvalue().decode())


async def _message(request: Request) -> PhoneMessage:
    """JSON or a form, whatever type the phone declares."""
    if request.headers.get("content-type", "").startswith("multipart/"):
        return PhoneMessage.model_validate(dict(await request.form()))
    body = (await request.body()).decode(errors="replace").strip()
    try:
        fields = json.loads(body, strict=False) if body[:1] == "{" else dict(parse_qsl(body))
    except (ValueError, RecursionError):
        raise InvalidError("The body is not valid JSON. Check the phone's template.") from None
    return PhoneMessage.model_validate(fields)


@router.post(
    "/phone/messages",
    status_code=202,
    openapi_extra={"requestBody": {"required": True, "content": _BODY}},
)
def take_message(
    tx: SenderTx, request: Request, message: Annotated[PhoneMessage, Depends(_message)]
) -> Receipt:
    """A text or a notification. One with a one-time code is dropped, and still answers 202."""
    return connector.take_message(tx, phone_token(request), message)


@router.get("/phone/apps")
def list_apps(tx: ReaderTx) -> apps.Apps:
    return preferences.load(tx, apps.Apps)


@router.post("/phone/apps")
def choose_app(tx: FullTx, choice: AppChoice) -> apps.Apps:
    apps.allow(tx, choice.app, choice.allowed)
    return preferences.load(tx, apps.Apps)
