"""Phones cannot all send a header, so their token is part of the address: /d/TOKEN/..."""

import re
from dataclasses import dataclass
from typing import Annotated
from uuid import UUID

from fastapi import Depends, Request
from starlette.types import Scope as Connection

from api.access import Caller, Sender
from lifeloom.core.accounts.credentials import Principal
from lifeloom.core.accounts.models import Scope
from lifeloom.core.app import Tx
from lifeloom.core.errors import ForbiddenError
from lifeloom.features.phone.connector import Phone, phone_of

PREFIX = "/device"
_WITH_TOKEN = re.compile(r"/+d/+([^/]+)(.*)", re.S)


def lift_token(connection: Connection) -> None:
    """Move the token into a header, so that nothing after this sees it in the path."""
    if found := _WITH_TOKEN.fullmatch(connection["path"]):
        connection["path"] = PREFIX + re.sub("/+", "/", found[2]).rstrip("/")
        connection["raw_path"] = connection["path"].encode(errors="replace")
        others = [each for each in connection["headers"] if each[0] != b"authorization"]
        connection["headers"] = [*others, (b"authorization", f"Bearer {found[1]}".encode())]


def phone_token(request: Request) -> UUID | None:
    principal: Principal = request.state.principal
    return principal.credential if principal.scope is Scope.DEVICE else None


@dataclass(frozen=True)
class AppCaller(Caller):
    credential: UUID  # the phone's token


def _app_caller(caller: Sender, request: Request) -> AppCaller:
    if token_id := phone_token(request):
        with caller.transaction() as tx:
            if Phone.model_validate(phone_of(tx, token_id).config).use == "evatar":
                return AppCaller(caller.app, caller.user_id, token_id)
    raise ForbiddenError(
        "This address is not for the Evatar app. Add a phone for it under Settings, Sources."
    )


App = Annotated[AppCaller, Depends(_app_caller)]
AppTx = Annotated[Tx, Depends(_app_caller)]
