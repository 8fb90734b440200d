"""Who is calling, and what their credential allows."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated
from urllib.parse import urlsplit
from uuid import UUID

from fastapi import Depends, Request
from fastapi.security import HTTPBearer

from lifeloom.core.accounts import quota
from lifeloom.core.accounts.credentials import Principal, authenticate
from lifeloom.core.accounts.models import Scope
from lifeloom.core.accounts.users import require_owner
from lifeloom.core.app import App, Tx
from lifeloom.core.errors import ForbiddenError, UnauthenticatedError
from lifeloom.services.feed import notices
from lifeloom.services.gateway import approvals

SAFE_METHODS = frozenset({"GET", "HEAD", "OPTIONS"})
# Only describes the scheme in the schema: `identify` does the checking.
BEARER = HTTPBearer(auto_error=False)


@dataclass(frozen=True)
class Caller:
    app: App
    user_id: int
    credential: UUID | None = None
    scope: str = Scope.FULL
    is_sending: bool = False  # data, which must fit their quota

    @contextmanager
    def transaction(self) -> Iterator[Tx]:
        try:
            with self.app.transaction(self.user_id) as tx:
                yield tx
                if self.is_sending:
                    quota.check(tx)
        except quota.StorageFullError as error:
            with self.app.transaction(self.user_id) as tx:
                notices.tell_of_refusal(tx, error)
            raise


def app_of(request: Request) -> App:
    app: App = request.app.state.lifeloom
    return app


def cookie_name(request: Request) -> str:
    """Browsers share cookies between ports, and instances run side by side."""
    return f"lifeloom_{app_of(request).settings.port}"


def identify(request: Request) -> Principal:
    """Check the bearer token, or else the browser's login."""
    app = app_of(request)
    principal = None
    if header := request.headers.get("authorization"):
        scheme, _, secret = header.partition(" ")
        if scheme.lower() == "bearer":
            principal = authenticate(app, secret.strip())
    elif secret := request.cookies.get(cookie_name(request), ""):
        refuse_cross_site(request)
        principal = authenticate(app, secret, "login")
    if principal is None:
        raise UnauthenticatedError(
            "A valid token is needed. Send `Authorization: Bearer TOKEN`; "
            "`lifeloom token create` makes one."
        )
    return principal


def refuse_cross_site(request: Request) -> None:
    if request.method in SAFE_METHODS:
        return
    if site := request.headers.get("sec-fetch-site"):
        foreign = site not in ("same-origin", "none")
    else:
        origin = request.headers.get("origin")
        foreign = origin is not None and urlsplit(origin).netloc != request.headers.get("host")
    if foreign:
        raise ForbiddenError("That request came from another site. Use Lifeloom's own pages.")


def _allowing(*scopes: Scope, is_sending: bool = False) -> Callable[[Request], object]:
    async def caller(request: Request) -> Caller:
        principal: Principal = request.state.principal
        if principal.scope not in (Scope.FULL, *scopes):
            raise ForbiddenError(
                "A token with the scope $scope cannot do that. Create one with a wider scope.",
                scope=principal.scope,
            )
        return Caller(
            app_of(request), principal.user_id, principal.credential, principal.scope, is_sending
        )

    return caller


FULL = Depends(_allowing())
READER = Depends(_allowing(Scope.READ))
SENDER = Depends(_allowing(Scope.INGEST, Scope.DEVICE, is_sending=True))
WATCHER = Depends(_allowing(Scope.READ, Scope.INGEST))

Full = Annotated[Caller, FULL]
Reader = Annotated[Caller, READER]
Sender = Annotated[Caller, SENDER]
Assistant = Annotated[Caller, Depends(_allowing(Scope.READ, Scope.ASSISTANT))]
Monitor = Annotated[Caller, Depends(_allowing(Scope.METRICS))]


def _owner(caller: Full) -> Caller:
    with caller.transaction() as tx:
        require_owner(tx)
    return caller


Owner = Annotated[Caller, Depends(_owner)]


def _impartial(caller: Full) -> Caller:
    with caller.transaction() as tx:
        approvals.require_impartial(tx, caller.credential)
    return caller


# For a route that opens another way to decide approvals, such as a sign-in link.
IMPARTIAL = Depends(_impartial)
Impartial = Annotated[Caller, IMPARTIAL]
