"""Passwords, and limits on guessing them that a stranger cannot use to lock someone out.

A browser that has signed in before proves so with a cookie, and only its own mistakes count
against it. Others are limited by name and by address. Links and tokens are never limited.
"""

import hmac
import secrets
import threading
from contextlib import suppress
from datetime import timedelta
from ipaddress import IPv6Address, ip_address, ip_network
from uuid import UUID

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from lifeloom.core import clock, metrics
from lifeloom.core.accounts import credentials, users
from lifeloom.core.app import SYSTEM, App, Tx
from lifeloom.core.columns import new_id
from lifeloom.core.errors import (
    ForbiddenError,
    InvalidError,
    RateLimitedError,
    UnauthenticatedError,
)

MIN_LENGTH = 10
WINDOW = timedelta(minutes=15)
# Wrong passwords within the window.
FOR_ONE_CLIENT = 10  # at one name, from one address or one known browser
FOR_AN_ADDRESS = 30
FOR_A_NAME = 50

_hasher = PasswordHasher()
_hashing = threading.Semaphore(2)  # each hash takes 64 MB


def set_password(tx: Tx, password: str, keep: UUID | None) -> None:
    """Ends every login but `keep`, and every unused link."""
    if len(password) < MIN_LENGTH:
        raise InvalidError("Choose a password of at least $n characters.", n=MIN_LENGTH)
    with _hashing:
        hashed = _hasher.hash(password.encode(errors="replace"))
    users.current_user(tx).password_hash = hashed
    credentials.end_logins(tx, keep)


def confirm_password(app: App, user_id: int, password: str | None) -> None:
    """Before a password is changed: an open browser or a token is not enough for that."""
    with app.transaction(user_id) as tx:
        password_hash = users.current_user(tx).password_hash
    if password_hash is None:
        return
    if password:
        with app.transaction(SYSTEM) as system:
            attempt = _count_attempt(system, {f"change {user_id}": FOR_ONE_CLIENT})
        if _matches(password_hash, password):
            _forgive(app, attempt)
            return
    raise ForbiddenError(
        "The current password is missing or wrong. Enter it to change it. If you forgot it, the "
        "owner can reset it under Settings, Account, Users, and runs `lifeloom user reset owner` "
        "on the server for their own."
    )


def remove_password(tx: Tx) -> None:
    """For someone who forgot theirs. Ends every login, and every unused link."""
    users.current_user(tx).password_hash = None
    credentials.end_logins(tx, None)


def known_browser(app: App, user_id: int) -> str:
    """The cookie for a browser in which the user has just signed in. It opens nothing."""
    return _signed(app, user_id, secrets.token_hex(8))


def check_password(app: App, name: str, password: str, address: str, browser: str) -> int:
    """The id of the user with this name and password. `browser` is a `known_browser`, or empty."""
    with app.transaction(SYSTEM) as system:
        user = users.find_user(system, name)
        own = _signed(app, user.id if user else SYSTEM, browser.partition(".")[0])
        name, address = name.strip().casefold(), _subscriber(address)
        limits = {
            f"client {address} {name}": FOR_ONE_CLIENT,
            f"address {address}": FOR_AN_ADDRESS,
            f"name {name}": FOR_A_NAME,
        }
        if hmac.compare_digest(own.encode(), browser.encode()):
            limits = {f"browser {browser}": FOR_ONE_CLIENT}
        attempt = _count_attempt(system, limits)  # before the check, so parallel guesses count
    if not (_matches(user.password_hash if user else None, password) and user):
        metrics.PASSWORDS.add("wrong")
        raise UnauthenticatedError(
            "That name and password do not match. Try again, or get a sign-in link: the owner "
            "can send one, and runs `lifeloom signin` for their own."
        )
    _forgive(app, attempt)
    metrics.PASSWORDS.add("right")
    return user.id


def _forgive(app: App, attempt: UUID) -> None:
    with app.transaction(SYSTEM) as system:
        system.sql("DELETE FROM password_attempts WHERE id = %s", attempt)


def _count_attempt(system: Tx, limits: dict[str, int]) -> UUID:
    """A refused attempt is not counted, so a limit always ends."""
    attempt, now = new_id(), clock.now()
    system.serialise("password attempts")
    system.sql("DELETE FROM password_attempts WHERE created_at <= %s", now - WINDOW)
    for key, limit in limits.items():
        label = system.label("password attempt", key)
        earlier = system.sql("SELECT count(*) FROM password_attempts WHERE label = %s", label)
        if earlier.scalar_one() >= limit:
            metrics.PASSWORDS.add("limited")
            raise RateLimitedError(
                "Too many wrong passwords. Wait 15 minutes, or use a sign-in link or a browser "
                "in which you have signed in before."
            )
        system.sql("INSERT INTO password_attempts VALUES (%s, %s, %s)", attempt, label, now)
    return attempt


def _subscriber(address: str) -> str:
    """One IPv6 customer has a whole /64."""
    with suppress(ValueError):
        if isinstance(parsed := ip_address(address), IPv6Address):
            return str(parsed.ipv4_mapped or ip_network((int(parsed), 64), strict=False))
    return address


def _signed(app: App, user_id: int, nonce: str) -> str:
    return f"{nonce}.{app.keyring.digest(f'known browser:{user_id}', nonce).hex()}"


def _matches(password_hash: str | None, password: str) -> bool:
    with _hashing, suppress(VerificationError):
        if password_hash:
            return _hasher.verify(password_hash, password.encode(errors="replace"))
        _hasher.hash("")  # takes as long as a real check
    return False
