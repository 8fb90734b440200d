"""Outlook and Microsoft 365 mail: IMAP with OAuth, by the device code flow (RFC 8628)."""

from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import Any

import httpx2
from pydantic import Field

from lifeloom.core.errors import ConflictError, LifeloomError
from lifeloom.core.language import marked
from lifeloom.core.network import Reach
from lifeloom.features.mail import imap, imap_sync
from lifeloom.features.mail.imap_client import TLS_PORT, Server, session
from lifeloom.services.sources.connector import Address, Config, Link, Secret, SignInError

SCOPE = "https://outlook.office.com/IMAP.AccessAsUser.All offline_access"
_DEVICE_GRANT = "urn:ietf:params:oauth:grant-type:device_code"


class Application(Config):
    client_id: str = Field(min_length=1, max_length=100)
    authority: Address = Field(
        default="https://login.microsoftonline.com/common", pattern=r"^https?://[\w.:-]+(/\S*)?$"
    )


class Account(Application):
    address: str = Field(min_length=1, max_length=320)
    device_code: Secret = ""  # of a sign-in that the user has just approved
    refresh_token: Secret = ""
    host: Address = Field(default="outlook.office365.com", pattern=r"^[\w.:-]+$")
    port: int = Field(default=TLS_PORT, ge=1, le=65535)
    folders: imap.Folders = ""


@dataclass(frozen=True)
class Invitation:
    verification_uri: str
    user_code: str
    device_code: str


def begin_sign_in(reach: Reach, application: Application) -> Invitation:
    answer = _post(reach, application, "devicecode", scope=SCOPE)
    return Invitation(*(str(answer.get(name, "")) for name in Invitation.__annotations__))


def _post(reach: Reach, application: Application, step: str, **form: str) -> dict[str, Any]:
    url = f"{application.authority.rstrip('/')}/oauth2/v2.0/{step}"
    try:
        with reach.client(timeout=30) as client:
            response = client.post(url, data={"client_id": application.client_id, **form})
        answer = dict(response.json())
    except (httpx2.HTTPError, httpx2.InvalidURL, ValueError, TypeError):
        raise LifeloomError("Microsoft's sign-in service did not answer. Try again.") from None
    if answer.get("error") in ("authorization_pending", "slow_down"):
        raise ConflictError("Microsoft has not seen the code yet. Enter it there, then try again.")
    if not response.is_success:
        reason = str(answer.get("error_description") or answer.get("error"))[:200]
        if response.status_code in (400, 401):
            raise SignInError(
                "Microsoft refused the sign-in ($reason). Sign in again.", reason=reason
            )
        raise LifeloomError("Microsoft's sign-in service did not answer. Try again.")
    return answer


def _renewed(link: Link[Account]) -> tuple[Account, str]:
    """The account with its next refresh token, and an access token."""
    account = link.config
    grant = (
        {"grant_type": _DEVICE_GRANT, "device_code": account.device_code}
        if account.device_code
        else {"grant_type": "refresh_token", "refresh_token": account.refresh_token, "scope": SCOPE}
    )
    answer = _post(link.reach, account, "token", **grant)
    kept = {"device_code": "", "refresh_token": answer.get("refresh_token", account.refresh_token)}
    return account.model_copy(update=kept), str(answer.get("access_token"))


def _session(link: Link[Account], token: str) -> AbstractContextManager[Any]:
    account = link.config
    server = Server(account.host, account.port, account.port == TLS_PORT)
    return session(link.reach, server, account.address, token, is_oauth=True)


def _check(link: Link[Account]) -> None:
    link.config, token = _renewed(link)
    with _session(link, token) as client:
        imap_sync.try_folders(client, link.config.folders)


def _sync(link: Link[Account]) -> None:
    account, token = _renewed(link)
    with link.transaction() as tx:
        link.keep(tx, account)
    with _session(link, token) as client:
        imap_sync.sync_folders(link, client)


CONNECTOR = replace(
    imap.CONNECTOR,
    kind="outlook",
    title="Outlook",
    about=marked("Outlook.com, Hotmail and Microsoft 365 mail, through Microsoft's sign-in."),
    config=Account,
    check=_check,
    sync=_sync,
    page="/settings/sources/outlook",
)
