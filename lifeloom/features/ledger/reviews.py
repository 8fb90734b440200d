"""The ledger's questions in the review queue."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, date, time
from uuid import UUID

from lifeloom.core.app import Tx
from lifeloom.core.errors import ConflictError, InvalidError
from lifeloom.core.language import marked, translate
from lifeloom.features.ledger import booking, corrections, editing
from lifeloom.features.ledger.entries import described, view_entries
from lifeloom.features.ledger.models import Entry
from lifeloom.features.ledger.money import MAX_AMOUNT
from lifeloom.features.ledger.nearby import evidence_of
from lifeloom.features.ledger.sighting import KIND_NAMES, Sighting
from lifeloom.features.ledger.statements import dates
from lifeloom.features.ledger.store import UNSURE_REVIEW
from lifeloom.features.ledger.texts.amounts import mentions
from lifeloom.features.ledger.texts.rules import plain
from lifeloom.services.review import queue
from lifeloom.services.review.queue import Doubt, ReviewKind, Together

_WHEN = re.compile(r"\d{4}-\d\d?-\d\d?( \d\d?:\d\d)?")


def _describe(tx: Tx, entry_ids: Sequence[UUID]) -> list[Doubt]:
    return [Doubt(described(tx, each), each.event_ids) for each in view_entries(tx, entry_ids)]


def _correct(tx: Tx, entry_id: UUID, content: str) -> None:
    """The text has the form that was shown: the time, the kind, the amount, the merchant."""
    [seen, *_] = evidence_of(tx, [entry_id])
    old, text = seen.sighting, plain(content)
    if when := _WHEN.match(text):
        old, text = _redated(old, when[0]), text[when.end() :]
    if not (amounts := mentions(text, old.currency)) or amounts[0].amount >= MAX_AMOUNT:
        raise InvalidError("Give the amount with its currency, such as “Expense 12.50 USD Bakery”.")
    amount = amounts[0]
    said = text[: amount.start].casefold()
    kinds = (k for k, name in KIND_NAMES.items() if k in said or translate("zh", name) in said)
    merchant = text[amount.end :].strip()[:200]
    new = old.corrected(amount.amount, amount.currency, next(kinds, old.kind), merchant)
    corrections.confirm(tx, entry_id, new)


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


def _twin(tx: Tx, entry_id: UUID) -> UUID:
    if (twin_id := tx.need(Entry, entry_id).twin_id) is None:
        raise ConflictError("That was decided already, or its source is gone. Reload the list.")
    return twin_id


def _describe_twins(tx: Tx, entry_ids: Sequence[UUID]) -> list[Doubt]:
    others = view_entries(tx, entry_ids)
    ones = view_entries(tx, [each.may_duplicate or _twin(tx, each.id) for each in others])
    return [
        Doubt(f"{described(tx, one)} ⇄ {described(tx, other)}", one.event_ids + other.event_ids)
        for one, other in zip(ones, others, strict=True)
    ]


def settle_twins(tx: Tx, entry_id: UUID, *, are_same: bool) -> UUID:
    """Answer whether an entry and the one that it may duplicate are one payment."""
    tx.lock_events()
    twin_id = _twin(tx, entry_id)
    tx.need(Entry, entry_id).twin_id = None  # so that the next question is asked afresh
    queue.withdraw(tx, entry_id, booking.TWIN_REVIEW)
    if are_same:
        return corrections.merge(tx, [twin_id, entry_id])
    corrections.keep_apart(tx, entry_id, twin_id)
    return entry_id


def _merge_with_note(tx: Tx, entry_id: UUID, note: str) -> None:
    merged = settle_twins(tx, entry_id, are_same=True)
    editing.change_entry(tx, merged, editing.Changes(note=note[:1000]))


KINDS = [
    ReviewKind(
        UNSURE_REVIEW,
        marked("Shall I book this payment?"),
        Together(_describe),
        corrections.confirm,
        _correct,
        corrections.remove_entry,
    ),
    ReviewKind(
        booking.TWIN_REVIEW,
        marked("Are these two the same payment?"),
        Together(_describe_twins),
        lambda tx, entry_id: settle_twins(tx, entry_id, are_same=True),
        _merge_with_note,
        lambda tx, entry_id: settle_twins(tx, entry_id, are_same=False),
    ),
]
