"""A hold is pending until a later payment confirms it, a text releases it, or it lapses.

It is never an entry, and its end is worked out when it is shown, so undoing an import reopens it.
"""

from datetime import timedelta
from uuid import UUID

from sqlmodel import col, select

from lifeloom.core import clock
from lifeloom.core.app import Tx
from lifeloom.features.ledger.merchants import words_of
from lifeloom.features.ledger.models import Evidence
from lifeloom.features.ledger.sighting import Sighting
from lifeloom.features.ledger.texts.models import MoneyText

LIFETIME = timedelta(days=30)  # the longest that card networks keep one


def pending_holds(tx: Tx) -> dict[UUID, Sighting]:
    """By the id of their texts, oldest first."""
    recent = select(MoneyText).where(
        col(MoneyText.state).in_(["held", "released"]),
        MoneyText.occurred_at > clock.now() - LIFETIME,
    )
    rows = tx.exec(recent.order_by(col(MoneyText.occurred_at), col(MoneyText.id))).all()
    holds = {row.id: Sighting.unpacked(row.sighting) for row in rows if row.state == "held"}
    if not holds:
        return holds
    later = select(Evidence.entry_id, col(Evidence.sighting))
    ends = dict[UUID, list[Sighting]]()
    first_day = min(hold.day for hold in holds.values())
    for entry_id, packed in tx.exec(later.where(Evidence.day >= first_day)):
        ends.setdefault(entry_id, []).append(Sighting.unpacked(packed))
    ends |= {row.id: [Sighting.unpacked(row.sighting)] for row in rows if row.state == "released"}
    for text_id, hold in list(holds.items()):
        end = next((key for key, seen in ends.items() if any(_ends(s, hold) for s in seen)), None)
        if end:
            del ends[end], holds[text_id]
    return holds


def _ends(later: Sighting, hold: Sighting) -> bool:
    """The same shop with any amount, or the same amount where a name is missing."""
    is_timed = later.timing == hold.timing == "exact"
    is_later = later.occurred_at >= hold.occurred_at if is_timed else later.day >= hold.day
    is_same_card = later.card.endswith(hold.card) or hold.card.endswith(later.card)
    if not (is_later and is_same_card) or later.direction != "out":
        return False
    theirs, ours = words_of(later.merchant), words_of(hold.merchant)
    if theirs and ours:
        return not theirs.isdisjoint(ours)
    return (later.amount, later.currency) == (hold.amount, hold.currency)
