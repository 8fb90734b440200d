"""Finds the items that belong to one matter: those of its thread, or with one of its codes."""

import re
from datetime import datetime
from uuid import UUID

from sqlalchemy import ColumnElement
from sqlmodel import col, select

from lifeloom.core.app import Tx
from lifeloom.services.events.models import Event
from lifeloom.services.search.filters import holding

COMMON = 25  # a code that more items hold ties nothing together
MAX_CODES = 4
LATEST = 2

# A reference, a flight, a parcel or an order; not a date, a time or an amount.
_CODE = re.compile(
    r"(?<![A-Za-z0-9.,:/@+-])"
    r"(?:(?=[A-Z0-9-]*[A-Z])(?=[A-Z0-9-]*\d)[A-Z0-9][A-Z0-9-]{3,28}[A-Z0-9]|\d{6,30}"
    r"|\d{3,}(?:-\d{4,})+|(?<=[a-z:：] )[A-Z]{6})"
    r"(?![A-Za-z0-9@]|[.,:/-]\d)"
)


def tied(
    tx: Tx, event_id: UUID, text: str, *, after: datetime | None = None
) -> list[tuple[Event, str]]:
    """The latest others in the event's thread, and with each rare code in `text`. Oldest first."""
    codes = list(dict.fromkeys(_CODE.findall(text)))[:MAX_CODES]
    holders = sorted(
        (ids for code in codes if 1 < len(ids := holding(tx, code)) <= COMMON), key=len
    )
    own = select(Event.kind, Event.thread_label).where(Event.id == event_id)
    kind, thread = tx.exec(own).first() or ("", None)
    # The rarest code is the booking's own. A chat goes on for years, so less of it is one matter.
    ties: list[tuple[str, ColumnElement[bool], int]] = [
        ("code", col(Event.id).in_(ids), 1 if n else LATEST) for n, ids in enumerate(holders)
    ]
    if thread and kind in ("mail", "message"):
        ties.append(("thread", col(Event.thread_label) == thread, LATEST if kind == "mail" else 1))
    # An appointment is dated by when it is, and so is never the latest word.
    others = select(Event).where(Event.id != event_id, Event.kind != "appointment")
    others = others.where(~col(Event.is_advert), *([Event.occurred_at > after] if after else []))
    found = {
        event.id: (event, name)
        for name, tie, count in ties
        for event in tx.exec(others.where(tie).order_by(col(Event.occurred_at).desc()).limit(count))
    }
    return sorted(found.values(), key=lambda each: each[0].occurred_at)
