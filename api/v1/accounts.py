"""The caller's profile, tokens and browser logins."""

from dataclasses import dataclass
from datetime import datetime
from uuid import UUID
from zoneinfo import ZoneInfo

from pydantic import BaseModel, Field

from api.access import Full, Impartial
from api.routing import FullTx, ReaderTx, Router
from api.v1.common import Changes, Paged, View
from lifeloom.core.accounts import credentials, passwords, users
from lifeloom.core.accounts.models import Scope, Token
from lifeloom.core.app import Tx
from lifeloom.core.language import Language
from lifeloom.core.paging import Page
from lifeloom.services import zone_change
from lifeloom.services.gateway import approvals

router = Router(tags=["accounts"])


@dataclass(frozen=True)
class Profile:
    name: str
    is_owner: bool
    timezone: str
    language: Language | None
    has_password: bool


class ProfileChanges(Changes):
    timezone: ZoneInfo | None = None
    language: Language | None = None
    password: str | None = Field(default=None, max_length=1000)
    current_password: str | None = Field(default=None, max_length=1000, description="to change one")


class NewToken(BaseModel):
    name: str = Field(min_length=1, max_length=100)
    scope: Scope = Scope.FULL


class TokenView(View):
    id: UUID
    name: str
    scope: Scope
    created_at: datetime
    used_at: datetime | None = Field(description="to the hour")


class IssuedToken(TokenView):
    token: str


@dataclass(frozen=True)
class Login:
    id: UUID
    browser: str
    created_at: datetime
    used_at: datetime | None
    is_current: bool


def profile_of(tx: Tx) -> Profile:
    user = users.current_user(tx)
    zone = users.zone_of(tx).key
    return Profile(user.name, user.is_owner, zone, user.language, user.password_hash is not None)


@router.get("/me")
def get_profile(tx: ReaderTx) -> Profile:
    return profile_of(tx)


@router.patch("/me")
def change_profile(tx: FullTx, caller: Full, changes: ProfileChanges) -> Profile:
    """A new password signs every other browser out. API tokens stay.

    403 if there is a password already, and `current_password` is not it.
    """
    if changes.password is not None:
        passwords.confirm_password(caller.app, caller.user_id, changes.current_password)
    if changes.language:
        users.set_language(tx, changes.language)
    if changes.timezone:
        zone_change.set_zone(tx, changes.timezone)
    if changes.password is not None:
        approvals.require_impartial(tx, caller.credential)
        passwords.set_password(tx, changes.password, keep=caller.credential)
    return profile_of(tx)


@router.post("/me/signin-link", status_code=201)
def create_sign_in_link(caller: Impartial) -> dict[str, str]:
    """A link that signs one browser in, within a day."""
    return {"sign_in_link": credentials.sign_in_link(caller.app, caller.user_id)}


@router.post("/tokens", status_code=201)
def create_token(tx: FullTx, caller: Full, body: NewToken) -> IssuedToken:
    """The token is shown this once."""
    token, secret = credentials.issue(tx, "api", body.name, body.scope)
    approvals.pass_on(tx, caller.credential, token.id)
    return IssuedToken(**token.model_dump(), token=secret)


@router.get("/tokens")
def list_tokens(tx: FullTx, paging: Paged) -> Page[TokenView]:
    return credentials.list_tokens(tx, "api", paging).map(TokenView.model_validate)


@router.delete("/tokens/{token_id}", status_code=204)
def revoke_token(tx: FullTx, token_id: UUID) -> None:
    credentials.revoke(tx, token_id)


@router.get("/logins")
def list_logins(tx: FullTx, caller: Full, paging: Paged) -> Page[Login]:
    """The browsers that are signed in."""

    def login(token: Token) -> Login:
        is_current = token.id == caller.credential
        return Login(token.id, token.name, token.created_at, token.used_at, is_current)

    return credentials.list_tokens(tx, "login", paging).map(login)


@router.delete("/logins", status_code=204)
def end_other_logins(tx: FullTx, caller: Full) -> None:
    """Sign every other browser out, and void unused sign-in links."""
    credentials.end_logins(tx, keep=caller.credential)


@router.delete("/logins/{login_id}", status_code=204)
def end_login(tx: FullTx, login_id: UUID) -> None:
    credentials.revoke(tx, login_id)
