"""Signs in to Garmin Connect, with a second factor if it asks for one."""

import base64
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any
from uuid import UUID

from lifeloom.core import clock
from lifeloom.core.app import App
from lifeloom.core.errors import InvalidError, LifeloomError, RateLimitedError
from lifeloom.features.health.garmin.client import GarminConfig, UnreachableError, new_client
from lifeloom.features.health.garmin.connector import KIND
from lifeloom.features.health.garmin.sync import account_of
from lifeloom.services.sources import managing
from lifeloom.services.sources.connector import SignInError

CODE_LIFETIME = timedelta(minutes=30)


@dataclass(frozen=True)
class Progress:
    source_id: UUID | None = None  # once signed in
    ticket: str | None = None  # to send back with the code


def begin(app: App, user_id: int, account: GarminConfig, password: str) -> Progress:
    garmin = new_client(app, account.region, account.email, password)
    refusal = SignInError("Garmin refused that email or password. Check them, and the region.")
    with _refusing(refusal):
        status, state = garmin.client.login(account.email, password, return_on_mfa=True)
    if status != "needs_mfa":
        return _save(app, user_id, garmin, account)
    # The half-done sign-in travels sealed through the client, so any process can finish it.
    pending = [account.model_dump(), state, (clock.now() + CODE_LIFETIME).timestamp()]
    sealed = app.keyring.seal(json.dumps(pending).encode(), _context(user_id))
    return Progress(ticket=base64.urlsafe_b64encode(sealed).decode())


def finish(app: App, user_id: int, ticket: str, code: str) -> Progress:
    try:
        opened = app.keyring.open(base64.urlsafe_b64decode(ticket), _context(user_id))
        fields, state, expires = json.loads(opened)
    except (ValueError, LifeloomError):
        expires = 0
    if expires < clock.now().timestamp():
        raise InvalidError("That sign-in has expired. Start again with your password.")
    account = GarminConfig.model_validate(fields)
    garmin = new_client(app, account.region)
    with _refusing(SignInError("Garmin refused that code. Check it and try again.")):
        garmin.client.resume_login(state, "".join(code.split()))
    return _save(app, user_id, garmin, account)


def _context(user_id: int) -> bytes:
    return f"garmin sign-in {user_id}".encode()


def _blocked() -> UnreachableError:
    return UnreachableError(
        "Garmin did not let this server sign in. Try again later, or upload Garmin's export."
    )


@contextmanager
def _refusing(refusal: SignInError) -> Iterator[None]:
    import garminconnect

    try:
        yield
    except garminconnect.GarminConnectAuthenticationError:
        raise refusal from None
    except garminconnect.GarminConnectTooManyRequestsError:
        raise RateLimitedError("Garmin is limiting sign-ins. Try again in an hour.") from None
    except (garminconnect.GarminConnectConnectionError, OSError):
        raise _blocked() from None


def _save(app: App, user_id: int, garmin: Any, account: GarminConfig) -> Progress:
    """Signing in to an account that is connected already renews it."""
    if not garmin.client.di_token:  # the library fell back on a cookie, which it cannot save
        raise _blocked()
    config = account.model_copy(update={"tokens": garmin.client.dumps()})
    with app.transaction(user_id) as tx:
        tx.serialise("sources")
        for source in managing.sources_of(tx, KIND):
            if account_of(tx, GarminConfig.model_validate(source.config)) == account_of(tx, config):
                return Progress(managing.change(tx, source.id, config, paused=False).id)
        return Progress(managing.add(tx, KIND, config).id)
