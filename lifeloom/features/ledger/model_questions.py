"""What the model is asked: whether unclear texts are payments, and what merchants sell."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy.dialects.postgresql import distinct_on
from sqlmodel import col, select

from lifeloom.core import outbox
from lifeloom.core.app import App, Tx
from lifeloom.core.jobs import Job
from lifeloom.core.outbox import Task
from lifeloom.features.ledger import booking
from lifeloom.features.ledger.categories import Category
from lifeloom.features.ledger.editing import teach
from lifeloom.features.ledger.merchants import tidy
from lifeloom.features.ledger.models import Entry
from lifeloom.features.ledger.money import has_decimal_comma, parse_amount
from lifeloom.features.ledger.sighting import Kind, Sighting
from lifeloom.features.ledger.texts import shapes
from lifeloom.features.ledger.texts.models import MoneyText
from lifeloom.features.ledger.texts.payments import reading_of
from lifeloom.features.ledger.texts.rules import MAX_CHARACTERS, Reading, plain
from lifeloom.services.events.models import Event
from lifeloom.services.llm.availability import model_hold
from lifeloom.services.llm.client import Purpose
from lifeloom.services.llm.prompts import fence
from lifeloom.services.llm.structured import DROP_INVALID, LOWER_CASE, Text, ask_for

FEATURE = "ledger"
MERCHANTS_A_CALL = 80
SURE = 0.8
_JUDGE = (
    "Each numbered text came to the user's phone. Say whether it reports a completed payment by or "
    "to the user. Offers, balances, limits, totals, holds, bills that are due, future debits and "
    'failed payments are "none". Copy the amount exactly.'
)
_CATEGORISE = 'Give the category of each numbered merchant or payer. If you cannot tell, "other".'


class Judged(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    number: int
    kind: Annotated[Literal[Kind, "none"], LOWER_CASE]
    amount: Text = ""
    merchant: Text = ""
    confidence: float = Field(default=0.5, ge=0, le=1)


class Judgements(BaseModel):
    texts: Annotated[list[Judged], DROP_INVALID] = []


class Placed(BaseModel):
    number: int
    category: Annotated[Category, LOWER_CASE]


class Placements(BaseModel):
    merchants: Annotated[list[Placed], DROP_INVALID] = []


def _numbered(texts: list[str]) -> str:
    return fence("\n".join(f"{number}. {text}" for number, text in enumerate(texts, 1)))


def _undecided(tx: Tx, due: list[Task]) -> list[tuple[MoneyText, Event]]:
    query = select(MoneyText, Event).where(
        MoneyText.event_id == Event.id,
        MoneyText.state == "waiting",
        col(Event.id).in_([task.subject for task in due]),
    )
    return list(tx.exec(query.order_by(col(Event.id))))


def _settle(app: App, due: list[Task]) -> None:
    user_id, answers = due[0].user_id, {}
    with app.transaction(user_id) as tx:
        texts = {
            event.id: plain(f"{event.title} {event.text[:MAX_CHARACTERS]}")
            for _, event in _undecided(tx, due)
            if len(event.text) <= MAX_CHARACTERS  # the user judges what the model cannot see whole
        }
    if texts:
        purpose = Purpose(app, user_id, FEATURE, list(texts))
        judged = ask_for(purpose, Judgements, _JUDGE, _numbered(list(texts.values()))).texts
        by_number = {each.number: each for each in judged if each.confidence >= SURE}
        answers = {event_id: by_number.get(n) for n, event_id in enumerate(texts, 1)}
    with app.transaction(user_id) as tx:
        ours = outbox.finish(tx, due)
        tx.lock_events()
        undecided, found = _undecided(tx, due), list[booking.Found]()
        for row, event in undecided:
            answer = answers.get(event.id) if event.id in ours else None
            if not (answer and (reading := reading_of(tx, event))):
                continue
            if answer.kind == "none":
                shapes.settle(row, "passed", "model", reading.sighting)
            elif payment := _checked(answer, answer.kind, reading, texts[event.id]):
                shapes.settle(row, "booked", "model", payment)
                found.append((event.id, shapes.payment_of(row, reading)))
        booking.book(tx, found)
        shapes.ask_about(tx, {row.shape_id for row, _ in undecided})


def _checked(answer: Judged, kind: Kind, reading: Reading, text: str) -> Sighting | None:
    """None, which leaves it to the user, unless the text bears out the amount and the direction."""
    amount = parse_amount(answer.amount, decimal_comma=has_decimal_comma(answer.amount))
    shown = [reading.amounts[place] for place in reading.open_places]
    paid = next((each for each in shown if each.amount == amount), None)
    if paid is None or reading.is_doubted:
        return None
    is_named = answer.merchant and answer.merchant in text
    merchant = tidy(answer.merchant) if is_named else reading.sighting.merchant
    payment = reading.sighting.corrected(paid.amount, paid.currency, kind, merchant)
    return payment if reading.direction in (None, payment.direction) else None


def _categorise(app: App, due: list[Task]) -> None:
    """One call. It queues the next while merchants remain."""
    user_id = due[0].user_id
    with app.transaction(user_id) as tx:
        unplaced = select(Entry.merchant_label, col(Entry.figures)).where(
            ~col(Entry.has_category),
            col(Entry.merchant_label).is_not(None),
            col(Entry.kind).in_(["expense", "income"]),
            Entry.state == "booked",
        )
        each_once = unplaced.ext(distinct_on(col(Entry.merchant_label)))
        found = tx.exec(each_once.limit(MERCHANTS_A_CALL))
        names = {label: figures.merchant for label, figures in found if label}
    placed = {}
    if names:
        prompt = _numbered([name[:80] for name in names.values()])
        answer = ask_for(Purpose(app, user_id, FEATURE), Placements, _CATEGORISE, prompt)
        placed = {each.number: each.category for each in answer.merchants}
    with app.transaction(user_id) as tx:
        tx.lock_events()
        outbox.finish(tx, due)  # the answers hold even if new entries have renewed the task
        if names:
            guessed: dict[int, str] = {
                label: placed.get(n, "other") for n, label in enumerate(names, 1)
            }
            teach(tx, guessed, by_user=False)
        if len(names) == MERCHANTS_A_CALL:
            outbox.enqueue(tx, booking.CATEGORISE_KIND, [outbox.own_subject(tx)])


SETTLE = Job(shapes.SETTLE_KIND, _settle, batch=20, hold=model_hold)
CATEGORISE = Job(booking.CATEGORISE_KIND, _categorise, hold=model_hold)
