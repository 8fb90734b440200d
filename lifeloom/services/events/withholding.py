"""Keeps the codes of the last hour from models, other assistants and pushes.

Whatever leaves for one of them passes `Withheld.hide` or `Withheld.mask`, at the one place where
it leaves, so text that was derived from a message is covered like the message itself.
"""

from datetime import timedelta

from sqlmodel import col, select

from lifeloom.core import clock
from lifeloom.core.app import App, Tx
from lifeloom.services.events.codes import codes_in
from lifeloom.services.events.models import Event
from lifeloom.services.events.placeholders import Codes, Withheld

FRESH_FOR = timedelta(hours=1)
KINDS = ["message", "notification", "mail"]
# With more than this in an hour, whatever is shaped like a code is withheld, from any text.
MAX_EVENTS = 500
MAX_BYTES = 2_000_000

# An item is as old as it says. One that is dated ahead is also fresh for an hour after it came.
_FRESH = """
    SELECT id, fingerprint, octet_length(text) FROM events e
    WHERE occurred_at > %s AND (occurred_at <= %s OR created_at > %s) AND (
        kind = ANY(%s) OR EXISTS (SELECT FROM uploads WHERE id = e.upload_id AND is_attachment)
    ) ORDER BY occurred_at DESC LIMIT %s"""

# What this process found in each user's fresh events, by the event's fingerprint.
_found: dict[tuple[App, int], dict[bytes, Codes]] = {}


def withheld(tx: Tx) -> Withheld:
    """One indexed query. An event is read only the first time that this process meets it."""
    now, user = clock.now(), (tx.app, tx.user_id)
    rows = tx.sql(_FRESH, now - FRESH_FOR, now, now - FRESH_FOR, KINDS, MAX_EVENTS + 1).all()
    wanted, room = {}, MAX_BYTES
    for event_id, fingerprint, size in rows[:MAX_EVENTS]:
        if size <= room:
            wanted[event_id], room = fingerprint, room - size
    earlier = _found.pop(user, {})
    found = {each: earlier[each] for each in wanted.values() if each in earlier}
    unread = [event_id for event_id, fingerprint in wanted.items() if fingerprint not in found]
    if unread:
        query = select(Event.id, Event.author, Event.title, Event.text)
        for event_id, *parts in tx.exec(query.where(col(Event.id).in_(unread))):
            found[wanted[event_id]] = _codes_of(*parts)
    if found:
        _found[user] = found
    codes = {key: code for each in found.values() for key, code in each.items()}
    return Withheld(codes, lambda key: tx.digest("withheld", key), len(wanted) < len(rows))


def _codes_of(author: str | None, title: str, text: str) -> Codes:
    # A group's speaker is what stood before a colon. A sender's number is no code.
    speaker = author if author and (" " in author or not author.isascii()) else ""
    whole = f"{speaker}:\n{title}\n{text}"
    return {code.key: whole[code.start : code.end] for code in codes_in(whole)}
