"""An answer about one text, from the user or from a statement, holds for all of its shape."""

from collections import defaultdict
from dataclasses import asdict
from datetime import timedelta
from uuid import UUID

from sqlmodel import col, select

from lifeloom.core import outbox
from lifeloom.core.app import Tx
from lifeloom.core.errors import ConflictError
from lifeloom.features.ledger.merchants import words_of
from lifeloom.features.ledger.models import Entry, Evidence
from lifeloom.features.ledger.sighting import Sighting
from lifeloom.features.ledger.similarity import POSTING_DAYS
from lifeloom.features.ledger.texts import payments
from lifeloom.features.ledger.texts.models import MoneyText, Shape
from lifeloom.features.ledger.texts.shapes import Lesson, settle
from lifeloom.services.events.models import Event

MOST_COMPARED = 100  # of the newest waiting texts are looked for in statements


def answer(tx: Tx, text_id: UUID, *, is_payment: bool, corrected: Sighting | None = None) -> None:
    """An answer about a hold, or with an amount that the text lacks, is for that text alone."""
    tx.lock_events()
    row = tx.need(MoneyText, text_id)
    if (reading := payments.reading_of(tx, tx.need(Event, row.event_id))) is None:
        raise ConflictError("That was decided already, or its source is gone. Reload the list.")
    payment, is_alone = corrected or reading.sighting, reading.verdict in ("held", "released")
    lesson = Lesson("user")
    if is_payment:
        places = [*reading.open_places, *range(len(reading.amounts))]
        place = next((p for p in places if reading.amounts[p].amount == payment.amount), None)
        kind = None if payment.kind == reading.sighting.kind else payment.kind
        lesson, is_alone = Lesson("user", place, kind), is_alone or place is None
    row.decided_by = "grammar"
    if is_alone or corrected:
        settle(row, "booked" if is_payment else "passed", "user", payment)
    if is_alone:
        payments.read_again(tx, [row.event_id])
    else:
        _teach(tx, row, lesson)


def take_back(tx: Tx, text_id: UUID) -> None:
    """The texts of its shape are read afresh, and what the answer booked is taken out."""
    tx.lock_events()
    row = tx.need(MoneyText, text_id)
    shape = tx.need(Shape, row.shape_id)
    was_a_statement = shape.lesson is not None and Lesson(**shape.lesson).teacher == "statement"
    shape.heeds_statements = shape.heeds_statements and not was_a_statement
    row.decided_by = "grammar"
    _teach(tx, row, None)


def _teach(tx: Tx, row: MoneyText, lesson: Lesson | None) -> None:
    tx.need(Shape, row.shape_id).lesson = asdict(lesson) if lesson else None
    alike = select(MoneyText.event_id).where(MoneyText.shape_id == row.shape_id)
    first = col(MoneyText.id) != row.id, col(MoneyText.occurred_at).desc()
    event_ids = tx.exec(alike.order_by(*first)).all()
    payments.read_again(tx, event_ids[: payments.FIND.batch])
    outbox.enqueue(tx, payments.FIND.kind, event_ids[payments.FIND.batch :])


def learn_from_statements(tx: Tx) -> None:
    """A row that nothing else explains, with a waiting text's amount and its shop or card."""
    query = select(MoneyText).join(Shape, col(Shape.id) == MoneyText.shape_id)
    query = query.where(MoneyText.state == "waiting", ~col(MoneyText.is_doubted))
    newest = query.where(Shape.heeds_statements).order_by(col(MoneyText.occurred_at).desc())
    newest = newest.limit(MOST_COMPARED)
    texts = {row.id: (row, Sighting.unpacked(row.sighting)) for row in tx.exec(newest)}
    days = {s.day + timedelta(n) for _, s in texts.values() for n in range(POSTING_DAYS + 1)}
    rows, taught = defaultdict[object, list[Sighting]](list), set[UUID]()
    if days:
        told = select(Evidence.entry_id).where(col(Evidence.day).in_(days))
        told = told.where(col(Evidence.channel).in_(["text", "notification"]))
        unexplained = select(col(Evidence.sighting)).where(
            col(Evidence.day).in_(days),
            Evidence.channel == "statement",
            Evidence.entry_id == Entry.id,
            Entry.state == "booked",
            col(Entry.id).not_in(told),
        )
        for each in map(Sighting.unpacked, tx.exec(unexplained)):
            rows[each.amount, each.currency].append(each)
    for row, guess in texts.values():
        alike = [each for each in rows[guess.amount, guess.currency] if _confirms(each, guess)]
        if len(alike) == 1 and row.shape_id not in taught and _learn(tx, row, alike[0]):
            taught.add(row.shape_id)


def _confirms(row: Sighting, guess: Sighting) -> bool:
    is_named = not words_of(row.merchant).isdisjoint(words_of(guess.merchant))
    is_odd = guess.amount % 10 != 0  # a round sum agrees by chance
    is_on_its_card = bool(guess.card) and row.card.endswith(guess.card) and is_odd
    return 0 <= (row.day - guess.day).days <= POSTING_DAYS and (is_named or is_on_its_card)


def _learn(tx: Tx, row: MoneyText, proof: Sighting) -> bool:
    reading = payments.reading_of(tx, tx.need(Event, row.event_id))
    if not (reading and reading.open_places) or reading.direction not in (None, proof.direction):
        return False
    kind = None if proof.direction == reading.sighting.direction else proof.kind
    _teach(tx, row, Lesson("statement", reading.open_places[0], kind, proof.direction))
    return True
