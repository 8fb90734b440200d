"""Lists the texts with an amount that the grammar did not book, so that none goes unseen."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Literal
from uuid import UUID

from sqlmodel import col, select

from lifeloom.core.app import Tx
from lifeloom.core.paging import Page, Paging, page_of
from lifeloom.core.rows import by_id
from lifeloom.features.ledger.money import exact
from lifeloom.features.ledger.sighting import Direction, Kind, Sighting
from lifeloom.features.ledger.texts.holds import pending_holds
from lifeloom.features.ledger.texts.models import Decider, MoneyText
from lifeloom.services.events.models import Event

# "pending" is an open hold; one that has ended is among the "passed".
Outcome = Literal["waiting", "pending", "passed", "booked"]
EXCERPT = 300


@dataclass(frozen=True)
class TextView:
    id: UUID
    event_id: UUID
    outcome: Outcome
    decided_by: Decider
    sender: str
    text: str  # its beginning; the event has the rest
    occurred_at: datetime
    amount: Decimal  # this and the rest are what would be booked
    currency: str
    kind: Kind
    direction: Direction
    merchant: str


def list_texts(tx: Tx, outcome: Outcome | None, paging: Paging) -> Page[TextView]:
    pending, state = pending_holds(tx), col(MoneyText.state)
    is_pending = col(MoneyText.id).in_(pending)
    wanted = {
        "waiting": state == "waiting",
        "pending": is_pending,
        "passed": state.in_(["passed", "held", "released"]) & ~is_pending,
        "booked": state == "booked",
        None: state.in_(["waiting", "passed", "held", "released", "booked"]),
    }
    page = page_of(tx, select(MoneyText).where(wanted[outcome]), paging, by="occurred_at")
    events = by_id(tx, Event, [row.event_id for row in page.items])
    return page.map(lambda row: _view(row, events[row.event_id], list(pending)))


def _view(row: MoneyText, event: Event, pending: Sequence[UUID]) -> TextView:
    seen = Sighting.unpacked(row.sighting)
    outcome: Outcome = "pending" if row.id in pending else "passed"
    if row.state == "waiting" or row.state == "booked":
        outcome = row.state
    title = "" if event.title == event.author else event.title
    text = f"{title} {event.text[:EXCERPT]}".strip()
    return TextView(
        *(row.id, event.id, outcome, row.decided_by, event.author or "", text, seen.occurred_at),
        *(exact(seen.amount), seen.currency, seen.kind, seen.direction, seen.merchant),
    )
