"""Mail accounts that sign in with a password."""

from contextlib import AbstractContextManager
from datetime import timedelta
from typing import Annotated, Any, Literal

from pydantic import Field

from lifeloom.core.errors import InvalidError
from lifeloom.core.language import marked
from lifeloom.features.mail import imap_sync
from lifeloom.features.mail.imap_client import TLS_PORT, Server, session
from lifeloom.services.sources.connector import Address, Config, Connector, Link, Secret

# A provider's server, and the domains that it is known by.
PRESETS = {
    "QQ": ("imap.qq.com", "qq.com", "foxmail.com", "vip.qq.com"),
    "163": ("imap.163.com", "163.com"),
    "126": ("imap.126.com", "126.com"),
    "Gmail": ("imap.gmail.com", "gmail.com", "googlemail.com"),
    "iCloud": ("imap.mail.me.com", "icloud.com", "me.com", "mac.com"),
    "Fastmail": ("imap.fastmail.com", "fastmail.com", "fastmail.fm"),
}
_MICROSOFT = ("outlook.com", "hotmail.com", "live.com", "live.cn", "msn.com")

Folders = Annotated[
    str,
    Field(
        max_length=2000,
        title=marked("Folders"),
        description=marked("Separated by commas. Empty means all but spam, trash and drafts."),
    ),
]


class Account(Config):
    # Its domain chooses the server, unless one is given.
    address: Address = Field(min_length=1, max_length=320, title=marked("Mail address"))
    password: Secret = Field(
        min_length=1,
        title=marked("App password"),
        description=marked(
            "QQ and NetEase call it an authorisation code. Make one in the provider's security "
            "settings, and turn IMAP on."
        ),
    )
    host: Address = Field(
        default="",
        pattern=r"^[\w.:-]*$",
        title=marked("Server"),
        description=marked("Leave it empty for QQ, 163, 126, Gmail, iCloud and Fastmail."),
        examples=[host for host, *_ in PRESETS.values()],
    )
    port: int = Field(default=TLS_PORT, ge=1, le=65535, title=marked("Port"))
    security: Literal["auto", "TLS", "STARTTLS"] = Field(default="auto", title=marked("Encryption"))
    folders: Folders = ""


def server_of(account: Account) -> Server:
    domain = account.address.rpartition("@")[2].lower()
    host = account.host or next((host for host, *known in PRESETS.values() if domain in known), "")
    if not host and domain in _MICROSOFT:
        raise InvalidError("Microsoft accepts no password here. Add it as an Outlook source.")
    if not host:
        raise InvalidError(
            "Give the IMAP server of $domain. Its provider's help lists it.", domain=domain
        )
    is_tls = account.port == TLS_PORT if account.security == "auto" else account.security == "TLS"
    return Server(host, account.port, is_tls)


def _session(link: Link[Account]) -> AbstractContextManager[Any]:
    account = link.config
    return session(
        link.reach, server_of(account), account.address, account.password, is_oauth=False
    )


def _check(link: Link[Account]) -> None:
    with _session(link) as client:
        imap_sync.try_folders(client, link.config.folders)


def _sync(link: Link[Account]) -> None:
    with _session(link) as client:
        imap_sync.sync_folders(link, client)


CONNECTOR: Connector[Any] = Connector(
    kind="imap",
    title=marked("Mail"),
    about=marked("QQ, 163, Gmail, iCloud, Fastmail or any IMAP server. Nothing is marked read."),
    config=Account,
    name=lambda account: account.address,
    place=lambda account: account.address.lower(),
    check=_check,
    sync=_sync,
    every=timedelta(minutes=5),
    quiet_after=timedelta(days=14),
    reread=imap_sync.reread,
)
