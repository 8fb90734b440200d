"""One-time codes, with which a user proves that a chat account is theirs."""

import re
import secrets
import unicodedata
from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import UUID

from sqlmodel import col, delete, select

from lifeloom.core import clock
from lifeloom.core.app import Tx
from lifeloom.core.errors import InvalidError
from lifeloom.features.chat_apps.bot_models import shared_label
from lifeloom.features.chat_apps.bots import usable_bot
from lifeloom.features.chat_apps.models import LinkCode
from lifeloom.features.chat_apps.wire.kinds import KINDS

LIFETIME = timedelta(minutes=10)
_ALPHABET = "23456789ABCDEFGHJKMNPQRSTUVWXYZ"  # none that looks like another
# Pasted text can bring its formatting along.
_TYPED = re.compile(r"\W*(?:LINK|绑定)?\W*([0-9A-Z]{4})\W*([0-9A-Z]{4})\W*([0-9A-Z]{4})\W*")
_MAX_TYPED = 60


@dataclass(frozen=True)
class NewCode:
    code: str
    expires_at: datetime


def new_code(tx: Tx, bot_id: UUID) -> NewCode:
    """It replaces the user's last one for that bot."""
    if not KINDS[usable_bot(tx.app, tx.user_id, bot_id).kind].listens:
        raise InvalidError("A group robot only posts, so there is no account to link.")
    tx.serialise("link codes")
    tx.exec(delete(LinkCode).where(col(LinkCode.bot_id) == bot_id))
    code = "-".join("".join(secrets.choice(_ALPHABET) for _ in range(4)) for _ in range(3))
    label, expires_at = shared_label(tx.app, bot_id, code), clock.now() + LIFETIME
    tx.insert(LinkCode(user_id=tx.user_id, bot_id=bot_id, label=label, expires_at=expires_at))
    return NewCode(code, expires_at)


def code_in(text: str) -> str | None:
    """The code that a message would be, if it has the form of one."""
    if len(text) > _MAX_TYPED:
        return None
    typed = _TYPED.fullmatch(unicodedata.normalize("NFKC", text).upper())
    return "-".join(typed.groups()) if typed else None


def find_code(system: Tx, bot_id: UUID, code: str) -> LinkCode | None:
    label = shared_label(system.app, bot_id, code)
    query = select(LinkCode).where(LinkCode.label == label, LinkCode.expires_at > clock.now())
    return system.exec(query).first()
