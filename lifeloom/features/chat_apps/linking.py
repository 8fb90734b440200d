"""One-time codes that prove whose a chat account is, and messages from unlinked accounts."""

import re
import secrets
import unicodedata
from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import UUID

from sqlmodel import col, delete, select

from lifeloom.core import clock
from lifeloom.core.accounts.users import current_user
from lifeloom.core.app import Tx
from lifeloom.core.errors import InvalidError
from lifeloom.core.language import marked
from lifeloom.features.chat_apps.arrivals import Arrival
from lifeloom.features.chat_apps.bots import usable_bot
from lifeloom.features.chat_apps.models import TOPIC, LinkCode, shared_label
from lifeloom.features.chat_apps.wire.kinds import KINDS

LIFETIME = timedelta(minutes=10)
_ALPHABET = "23456789ABCDEFGHJKMNPQRSTUVWXYZ"  # none that looks like another
# Pasted text can bring its formatting along.
_TYPED = re.compile(r"\W*(?:LINK|绑定)?\W*([0-9A-Z]{4})\W*([0-9A-Z]{4})\W*([0-9A-Z]{4})\W*")
_MAX_TYPED = 60

MAX_GUESSES, GUESS_WINDOW = 5, timedelta(minutes=15)
MAX_GREETINGS, GREETING_WINDOW = 3, timedelta(hours=1)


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


def greet_stranger(arrival: Arrival) -> None:
    """Nothing that they wrote is kept."""
    with arrival.app.transaction(arrival.bot.user_id) as tx:
        is_due = arrival.count(tx, "stranger", GREETING_WINDOW) < MAX_GREETINGS
        if is_due and arrival.store(tx, "stranger"):
            arrival.notify(
                tx,
                marked(
                    "I answer only linked accounts. If you use this Lifeloom, get a code under "
                    "Settings → Chat apps, and send it to me in a direct message."
                ),
            )


def try_code(arrival: Arrival, code: LinkCode | None) -> None:
    with arrival.app.transaction(arrival.bot.user_id) as tx:
        tx.serialise(f"guesses {arrival.account}")
        guesses = arrival.count(tx, "guess", GUESS_WINDOW)
        is_exposed = arrival.heard.address.is_group
        if code is None or (guesses >= MAX_GUESSES and not is_exposed):
            if guesses <= MAX_GUESSES and arrival.store(tx, "guess"):
                wrong = marked(
                    "That code is wrong, used or expired. Get a new one under Settings → Chat apps."
                )
                too_many = marked("Too many wrong codes. Wait 15 minutes, then send a new one.")
                arrival.notify(tx, wrong if guesses < MAX_GUESSES else too_many)
            return
    _link(arrival, code)


def _link(arrival: Arrival, code: LinkCode) -> None:
    with arrival.app.transaction(code.user_id) as tx:
        use_up = "DELETE FROM link_codes WHERE id = %s"
        if not (arrival.store(tx, "other") and tx.sql(use_up, code.id).rowcount):
            return
        if arrival.heard.address.is_group:
            exposed = marked(
                "Others here could see that code, so it no longer works. Get a new one, and send "
                "it to me in a direct message."
            )
            arrival.notify(tx, exposed)
            return
        chat = arrival.new_chat(tx, arrival.heard.address.asker)
        # A code never moves an account: whoever was tricked into sending one keeps their link.
        if tx.insert_new(chat):
            linked = marked(
                "This account is now linked to $name. Ask me anything, or send a screenshot. Send "
                "“new” to start a new conversation."
            )
            arrival.notify(tx, linked, name=current_user(tx).name)
        else:
            taken = marked("This account is linked already. Unlink it under Settings → Chat apps.")
            arrival.notify(tx, taken)
        tx.announce(TOPIC)
