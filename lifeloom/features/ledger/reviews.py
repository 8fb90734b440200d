"""The ledger's questions in the review queue."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, date, time
from functools import partial
from uuid import UUID

from sqlmodel import col, select

from lifeloom.core.accounts.users import localise
from lifeloom.core.app import Tx
from lifeloom.core.errors import InvalidError, gone
from lifeloom.core.language import marked, translate
from lifeloom.features.ledger import corrections, doubts, editing
from lifeloom.features.ledger.entries import described, view_entries
from lifeloom.features.ledger.models import Entry
from lifeloom.features.ledger.nearby import evidence_of
from lifeloom.features.ledger.sighting import KIND_NAMES, Sighting
from lifeloom.features.ledger.statements import dates
from lifeloom.features.ledger.store import UNSURE_REVIEW
from lifeloom.features.ledger.texts import lessons, shapes
from lifeloom.features.ledger.texts.amounts import mentions
from lifeloom.features.ledger.texts.models import MoneyText
from lifeloom.features.ledger.texts.rules import plain
from lifeloom.services.review.queue import Doubt, ReviewKind, Together

_WHEN = re.compile(r"\d{4}-\d\d?-\d\d?( \d\d?:\d\d)?")


def _describe(tx: Tx, entry_ids: Sequence[UUID]) -> list[Doubt]:
    return [Doubt(described(tx, each), each.event_ids) for each in view_entries(tx, entry_ids)]


def _correct(tx: Tx, entry_id: UUID, content: str) -> None:
    [seen, *_] = evidence_of(tx, [entry_id])
    corrections.confirm(tx, entry_id, _corrected(seen.sighting, content))


def _first_waiting(tx: Tx, shape_id: UUID) -> MoneyText:
    """The text that stands for its shape in the question."""
    waiting = select(MoneyText).where(MoneyText.shape_id == shape_id, MoneyText.state == "waiting")
    if (first := tx.exec(waiting.order_by(col(MoneyText.id)).limit(1)).first()) is None:
        raise gone()
    return first


def _describe_text(tx: Tx, shape_id: UUID) -> Doubt:
    text = _first_waiting(tx, shape_id)
    return Doubt(described(tx, Sighting.unpacked(text.sighting)), [text.event_id])


def _answer_text(tx: Tx, shape_id: UUID, content: str = "", *, is_payment: bool = True) -> None:
    text = _first_waiting(tx, shape_id)
    corrected = _corrected(Sighting.unpacked(text.sighting), content) if content else None
    lessons.answer(tx, text.id, is_payment=is_payment, corrected=corrected)


def _corrected(old: Sighting, content: str) -> Sighting:
    """The text has the form that was shown: the time, the kind, the amount, the merchant."""
    text = plain(content)
    if when := _WHEN.match(text):
        old, text = _redated(old, when[0]), text[when.end() :]
    if not (amounts := mentions(text, old.currency)):
        raise InvalidError("Give the amount with its currency, such as “Expense 12.50 USD Bakery”.")
    amount = amounts[0]
    said = text[: amount.start].casefold()
    kinds = (k for k, name in KIND_NAMES.items() if k in said or translate("zh", name) in said)
    merchant = text[amount.end :].strip()[:200]
    return old.corrected(amount.amount, amount.currency, next(kinds, old.kind), merchant)


def _redated(old: Sighting, when: str) -> Sighting:
    """The time as it was shown, without its seconds, changes nothing."""
    text, clock = dates.split_moment(when)
    if (day := dates.parse_day(text, "ymd", date.max)) is None:
        raise InvalidError("Give the time as in “2027-03-01 18:30”, or leave it out.")
    was = old.occurred_at
    if day == was.date() and clock in (None, time(was.hour, was.minute)):
        return old
    moment, has_time = dates.at(day, clock, was.tzinfo or UTC)
    return replace(old, occurred_at=moment, timing="exact" if has_time else "day")


def _describe_pairs(tx: Tx, entry_ids: Sequence[UUID]) -> list[Doubt]:
    found = []
    for entry_id in entry_ids:
        alike = doubts.alike(tx, tx.need(Entry, entry_id).likeness_label)
        one, other = view_entries(tx, [entry_id, alike[entry_id]])
        text = f"{described(tx, one)} ⇄ {described(tx, other)}"
        if len(alike) > 1:
            text = localise(tx, "$pair, and $count more like it", pair=text, count=len(alike) - 1)
        found.append(Doubt(text, one.event_ids + other.event_ids))
    return found


def _agree_with_note(tx: Tx, entry_id: UUID, note: str) -> None:
    settled = corrections.settle(tx, entry_id, is_yes=True)
    editing.change_entry(tx, settled, editing.Changes(note=note[:1000]))


def _about_pairs(name: str, question: str) -> ReviewKind:
    return ReviewKind(
        name,
        question,
        Together(_describe_pairs),
        partial(corrections.settle, is_yes=True),
        _agree_with_note,
        partial(corrections.settle, is_yes=False),
    )


KINDS = [
    ReviewKind(
        shapes.REVIEW,
        marked("Is this a payment? Your answer holds for texts like it."),
        _describe_text,
        _answer_text,
        _answer_text,
        partial(_answer_text, is_payment=False),
    ),
    ReviewKind(
        UNSURE_REVIEW,
        marked("Shall I book this payment?"),
        Together(_describe),
        corrections.confirm,
        _correct,
        corrections.remove_entry,
    ),
    _about_pairs(doubts.TWIN_REVIEW, marked("Are these two the same payment?")),
    _about_pairs(doubts.TRANSFER_REVIEW, marked("Did this money move between your own accounts?")),
]
