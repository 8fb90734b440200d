"""The garminconnect library, with its tokens held by Lifeloom and its failures in our terms."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Annotated, Any, Literal

from pydantic import Field

from lifeloom.core.app import App
from lifeloom.core.errors import LifeloomError, RateLimitedError
from lifeloom.core.language import marked
from lifeloom.services.sources.connector import Config, Secret, SignInError

Region = Literal["global", "china"]
HistoryDays = Annotated[int, Field(ge=1, le=7300)]
RETRY_SECONDS = 1.0  # the library repeats a request once after a 5xx or a network fault


class GarminConfig(Config):
    email: str = Field(min_length=1, max_length=320)
    region: Region = "global"
    tokens: Secret  # as the library dumps them; the password is never kept
    display_name: str = Field(default="", max_length=200)  # part of some addresses
    history_days: HistoryDays = 365


class SlowDownError(RateLimitedError):
    def __init__(self, wait: timedelta = timedelta()) -> None:
        super().__init__(
            marked("Garmin is limiting requests. Lifeloom waits, and then carries on.")
        )
        self.wait = wait


class UnreachableError(LifeloomError):
    status = 424


def unreachable() -> UnreachableError:
    return UnreachableError("Garmin Connect did not answer properly. Try again later.")


def new_client(
    app: App, region: Region, email: str | None = None, password: str | None = None
) -> Any:
    """Its token store has no path, so it reads and writes no file."""
    from garminconnect import Garmin

    logging.getLogger("garminconnect").setLevel(logging.CRITICAL)  # it would log names and replies
    garmin = Garmin(
        email,
        password,
        is_cn=region == "china",
        return_on_mfa=True,
        retry_attempts=1,
        retry_min_wait=RETRY_SECONDS,
    )
    if stand_in := app.settings.garmin_url:  # the library has no option for its addresses
        for name, value in vars(garmin.client).items():
            if isinstance(value, str) and value.startswith("https://"):
                setattr(garmin.client, name, f"{stand_in}/{value.removeprefix('https://')}")
    return garmin


def resumed(app: App, config: GarminConfig) -> Any:
    """A client without a password cannot sign in again by itself, so it can never loop.

    `Garmin.login` is passed over: it reports a 429 or an outage as refused credentials.
    """
    from garminconnect import GarminConnectConnectionError

    garmin = new_client(app, config.region)
    try:
        garmin.client.loads(config.tokens)
    except GarminConnectConnectionError:
        raise _signed_out() from None
    garmin.display_name = config.display_name
    return garmin


def completed(garmin: Any, config: GarminConfig) -> GarminConfig:
    """With the profile's name and the newest tokens."""
    with translated(garmin):
        profile = garmin.connectapi("/userprofile-service/socialProfile")
    name = profile.get("displayName") if isinstance(profile, dict) else None
    known = {"display_name": str(name or config.email), "tokens": garmin.client.dumps()}
    return config.model_copy(update=known)


def _signed_out() -> SignInError:
    return SignInError("Garmin no longer accepts this sign-in. Sign in again under Health.")


@contextmanager
def translated(garmin: Any) -> Iterator[None]:
    import garminconnect

    try:
        yield
    except garminconnect.GarminConnectTooManyRequestsError as error:
        headers = getattr(getattr(error.__cause__, "response", None), "headers", {})
        seconds = re.fullmatch(r"\d{1,6}", headers.get("Retry-After", ""))
        raise SlowDownError(timedelta(seconds=int(seconds[0]) if seconds else 0)) from None
    except garminconnect.GarminConnectAuthenticationError:
        raise _why_refused(garmin) from None
    except garminconnect.GarminConnectConnectionError:
        raise unreachable() from None


def _why_refused(garmin: Any) -> LifeloomError:
    """The library hides why renewing a token failed, and an outage must not sign the user out."""
    from garminconnect import GarminConnectAuthenticationError

    try:
        garmin.client._refresh_di_token()  # every public call swallows its error
    except GarminConnectAuthenticationError as error:
        if str(error).endswith("429"):
            return SlowDownError()
        return unreachable() if re.search(r"\b(5\d\d|403)$", str(error)) else _signed_out()
    except (OSError, ValueError, KeyError):
        pass
    return unreachable()
