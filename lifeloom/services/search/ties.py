"""Finds the items that belong to one matter: those of its thread, or with one of its codes."""

import re
from datetime import datetime
from uuid import UUID

from sqlalchemy import or_
from sqlmodel import col, select

from lifeloom.core.app import Tx
from lifeloom.services.events.models import Event
from lifeloom.services.search.filters import holding

COMMON = 25  # a code that more items hold ties nothing together
MAX_CODES = 4

# A reference, a flight, a parcel or an order; not a date, a time or an amount.
_CODE = re.compile(
    r"(?<![A-Za-z0-9.,:/@+-])"
    r"(?:(?=[A-Z0-9-]*[A-Z])(?=[A-Z0-9-]*\d)[A-Z0-9][A-Z0-9-]{3,28}[A-Z0-9]|\d{6,30}"
    r"|\d{3,}(?:-\d{4,})+|(?<=[a-z:：] )[A-Z]{6})"
    r"(?![A-Za-z0-9@]|[.,:/-]\d)"
)


def tied(
    tx: Tx, event_id: UUID, text: str, count: int, *, after: datetime | None = None
) -> list[tuple[Event, str]]:
    """The latest others that share the event's thread or a rare code in `text`, oldest first."""
    codes = list(dict.fromkeys(_CODE.findall(text)))[:MAX_CODES]
    sharing = {i for code in codes if len(ids := holding(tx, code)) <= COMMON for i in ids}
    # Only a mail's thread keeps to one subject. A chat's goes on for years.
    thread = select(Event.thread_label).where(Event.id == event_id, Event.kind == "mail")
    is_tied = or_(col(Event.id).in_(sharing), col(Event.thread_label) == thread.scalar_subquery())
    query = select(Event).where(is_tied, Event.id != event_id, ~col(Event.is_advert))
    if after:
        query = query.where(Event.occurred_at > after)
    found = tx.exec(query.order_by(col(Event.occurred_at).desc()).limit(count)).all()
    return [(event, "code" if event.id in sharing else "thread") for event in reversed(found)]
