"""Tokens, sign-in links and browser logins."""

import hmac
import secrets
from dataclasses import dataclass
from datetime import timedelta
from typing import Literal
from uuid import UUID

from sqlmodel import col, delete, select

from lifeloom.core import clock
from lifeloom.core.accounts import users
from lifeloom.core.accounts.models import Scope, Token
from lifeloom.core.app import SYSTEM, App, Tx
from lifeloom.core.errors import UnauthenticatedError
from lifeloom.core.keyring import local_token
from lifeloom.core.paging import Page, Paging, page_of

Kind = Literal["api", "login", "link"]
LIFETIMES: dict[Kind, timedelta] = {"login": timedelta(days=90), "link": timedelta(days=1)}
SEEN_PRECISION = timedelta(hours=1)
REVOKED_TOPIC = "credentials:revoked"  # open streams check theirs again


@dataclass(frozen=True)
class Principal:
    user_id: int
    scope: Scope
    credential: UUID  # tells one token or login from another


def issue(tx: Tx, kind: Kind, name: str = "", scope: Scope = Scope.FULL) -> tuple[Token, str]:
    """A new token and its secret, which is not stored."""
    # The lock makes the closing of the account either come first or take this token along.
    if tx.sql("SELECT is_closed FROM users FOR NO KEY UPDATE").scalar() is not False:
        raise UnauthenticatedError("That account has been deleted.")
    secret = f"ll_{secrets.token_urlsafe(32)}"
    token = Token(
        user_id=tx.user_id,
        kind=kind,
        scope=scope.value,
        name=name,
        digest=_digest(tx.app, secret),
        expires_at=clock.now() + LIFETIMES[kind] if kind in LIFETIMES else None,
    )
    tx.add(token)
    return token, secret


def sign_in_link(app: App, user_id: int) -> str:
    with app.transaction(user_id) as tx:
        tx.exec(delete(Token).where(col(Token.expires_at) < clock.now()))
        return f"{app.settings.url}/signin?code={issue(tx, 'link')[1]}"


def authenticate(app: App, secret: str, kind: Kind = "api") -> Principal | None:
    """Whose token this is. A link is used up by being checked."""
    if kind == "api" and _is_owner_secret(app, secret):
        return Principal(users.owner_id(app), Scope.FULL, _id_of(app, secret))
    with app.transaction(SYSTEM) as tx:
        query = select(Token).where(Token.digest == _digest(app, secret), Token.kind == kind)
        token = tx.exec(query.with_for_update() if kind == "link" else query).first()
        if token is None or (token.expires_at and token.expires_at <= clock.now()):
            return None
        if kind == "link":
            tx.delete(token)
        else:
            _note_use(tx, token)
        return Principal(token.user_id, Scope(token.scope), token.id)


def is_from_server(app: App, credential: UUID | None) -> bool:
    """Whether it comes from the key file or the environment, and so from whoever runs Lifeloom."""
    return any(credential == _id_of(app, secret) for secret in _owner_secrets(app))


def revoke_secret(tx: Tx, secret: str) -> None:
    tx.exec(delete(Token).where(col(Token.digest) == _digest(tx.app, secret)))
    tx.announce(REVOKED_TOPIC)


def list_tokens(tx: Tx, kind: Kind, paging: Paging) -> Page[Token]:
    """Those that have not expired."""
    is_valid = col(Token.expires_at).is_(None) | (col(Token.expires_at) > clock.now())
    return page_of(tx, select(Token).where(Token.kind == kind, is_valid), paging)


def revoke(tx: Tx, token_id: UUID) -> None:
    tx.delete(tx.need(Token, token_id))
    tx.announce(REVOKED_TOPIC)


def end_logins(tx: Tx, keep: UUID | None) -> None:
    """Sign every other browser out, and void the links that would sign one in."""
    tx.exec(delete(Token).where(col(Token.kind) != "api", col(Token.id).is_distinct_from(keep)))
    tx.announce(REVOKED_TOPIC)


def void_links(tx: Tx) -> None:
    tx.exec(delete(Token).where(col(Token.kind) == "link"))


def _note_use(system: Tx, token: Token) -> None:
    """It skips rows that are in use: a request must not wait for this."""
    now = clock.now()
    if token.used_at is None or token.used_at < now - SEEN_PRECISION:
        for table, column, key in (
            ("tokens", "used_at", token.id),
            ("users", "seen_at", token.user_id),
        ):
            free = f"SELECT id FROM {table} WHERE id = %s FOR NO KEY UPDATE SKIP LOCKED"
            system.sql(f"UPDATE {table} SET {column} = %s WHERE id = ({free})", now, key)


def _owner_secrets(app: App) -> list[str]:
    known = [local_token(app.keyring)]
    if app.settings.owner_token:
        known.append(app.settings.owner_token.get_secret_value())
    return known


def _is_owner_secret(app: App, secret: str) -> bool:
    return any(hmac.compare_digest(secret.encode(), each.encode()) for each in _owner_secrets(app))


def _id_of(app: App, owner_secret: str) -> UUID:
    return UUID(bytes=_digest(app, owner_secret)[:16])


def _digest(app: App, secret: str) -> bytes:
    return app.keyring.digest("token", secret)
