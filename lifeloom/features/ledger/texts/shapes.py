"""Sorts texts by their readings and the lessons for their shapes, and asks once for a shape."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Literal
from uuid import UUID

from pydantic_core import from_json
from sqlmodel import col, select

from lifeloom.core import outbox
from lifeloom.core.app import Tx
from lifeloom.features.ledger.booking import Found
from lifeloom.features.ledger.models import TOPIC
from lifeloom.features.ledger.sighting import Direction, Kind, Sighting
from lifeloom.features.ledger.texts.grammar import Verdict
from lifeloom.features.ledger.texts.models import Decider, MoneyText, Shape, TextState
from lifeloom.features.ledger.texts.rules import Reading
from lifeloom.services.review import queue

REVIEW, SETTLE_KIND = "payment_text", "settle_payments"
_STATES: dict[Verdict, TextState] = {
    "unclear": "waiting",
    "notice": "passed",
    "held": "held",
    "released": "released",
}


@dataclass(frozen=True)
class Lesson:
    teacher: Literal["user", "statement"]
    place: int | None = None  # of the amount that moved; None: such a text is no payment
    kind: Kind | None = None  # None: as each text is read
    direction: Direction | None = None

    def payment_in(self, reading: Reading) -> Sighting | None:
        if self.place is None:
            return None
        paid, guess = reading.amounts[self.place], reading.sighting
        guess = replace(guess, direction=self.direction or guess.direction)
        return guess.corrected(paid.amount, paid.currency, self.kind or guess.kind, guess.merchant)


def sort(tx: Tx, readings: Mapping[UUID, Reading], reread: Collection[UUID]) -> list[Found]:
    """Record what becomes of each text, and return the payments. Hold the lock on events."""
    stored = tx.exec(select(MoneyText).where(col(MoneyText.event_id).in_(reread)))
    rows = {row.event_id: row for row in stored}
    labels = {event_id: tx.label("shape", each.shape) for event_id, each in readings.items()}
    known = tx.exec(select(Shape).where(col(Shape.label).in_(set(labels.values()))))
    shapes = {shape.label: shape for shape in known}
    touched, found, waiting = {row.shape_id for row in rows.values()}, list[Found](), list[UUID]()
    for event_id, reading in readings.items():
        shape, row = shapes.get(labels[event_id]), rows.get(event_id)
        if reading.verdict == "moved" and not (shape and shape.lesson) and not _is_settled(row):
            found.append((event_id, reading.sighting))
            continue
        if shape is None:
            shape = shapes[labels[event_id]] = Shape(user_id=tx.user_id, label=labels[event_id])
            tx.add(shape)
            tx.flush()
        row = rows.pop(event_id, None)
        if row is None or not _is_settled(row):
            row = _recorded(tx, event_id, row, shape, reading)
        touched.add(shape.id)
        if row.state == "booked":
            found.append((event_id, payment_of(row, reading)))
        elif row.state == "waiting" and not row.is_doubted:
            waiting.append(event_id)
    tx.flush()
    for row in rows.values():
        tx.delete(row)
    outbox.enqueue(tx, SETTLE_KIND, waiting)  # for the model to look at
    ask_about(tx, touched)
    return found


def _is_settled(row: MoneyText | None) -> bool:
    return row is not None and row.decided_by == "user"


def _recorded(
    tx: Tx, event_id: UUID, row: MoneyText | None, shape: Shape, reading: Reading
) -> MoneyText:
    payment = Lesson(**shape.lesson).payment_in(reading) if shape.lesson else None
    row = row or MoneyText(user_id=tx.user_id, event_id=event_id)  # type: ignore[call-arg]
    row.shape_id, row.is_doubted = shape.id, reading.is_doubted
    if shape.lesson:
        settle(row, "booked" if payment else "passed", "lesson", payment or reading.sighting)
    else:
        settle(row, _STATES[reading.verdict], "grammar", reading.sighting)
    tx.add(row)
    return row


def settle(row: MoneyText, state: TextState, decider: Decider, sighting: Sighting) -> None:
    row.state, row.decided_by, row.occurred_at = state, decider, sighting.occurred_at
    row.sighting = from_json(sighting.packed())


def payment_of(row: MoneyText, reading: Reading) -> Sighting:
    """Another answer makes it another sighting, which then replaces the first."""
    payment = Sighting.unpacked(row.sighting)
    payment.identity = f"{reading.sighting.identity} {payment.kind} {payment.flow}"
    return payment


def ask_about(tx: Tx, shape_ids: Collection[UUID]) -> None:
    """Keep one question open for each of these shapes that has a text waiting."""
    if not shape_ids:
        return
    of_these = select(MoneyText.shape_id).where(col(MoneyText.shape_id).in_(shape_ids))
    waiting = set(tx.exec(of_these.where(MoneyText.state == "waiting").distinct()))
    asked = "SELECT subject FROM reviews WHERE kind = %s AND subject = ANY(%s)"
    open_ = set(tx.sql(asked, REVIEW, list(shape_ids)).scalars())
    for shape_id in sorted(waiting - open_):
        queue.ask(tx, REVIEW, shape_id)
    for shape_id in open_ - waiting:
        queue.withdraw(tx, shape_id, REVIEW)
    tx.announce(TOPIC)
