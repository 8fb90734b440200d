"""Closes a bill's reminder when its payment is booked."""

import re
from datetime import timedelta
from decimal import Decimal
from functools import cache
from uuid import UUID

from sqlmodel import col, select

from lifeloom.core import once
from lifeloom.core.accounts.users import localise, today, zone_of
from lifeloom.core.app import Tx
from lifeloom.features.ledger import categories
from lifeloom.features.ledger.entries import described, view_entry
from lifeloom.features.ledger.figures import Figures
from lifeloom.features.ledger.merchants import words_of
from lifeloom.features.ledger.models import Entry
from lifeloom.features.ledger.texts.amounts import mentions, occurs_in
from lifeloom.features.ledger.texts.rules import plain
from lifeloom.services.events.models import Event
from lifeloom.services.feed import notes
from lifeloom.services.todos import todos
from lifeloom.services.todos.models import Todo

RECENT = timedelta(days=45)
REPEAT_EARLY = timedelta(days=7)  # a repeating bill may be paid this long before it is due
_BILL = re.compile(
    r"\b(?:pay|payment|bill|invoice|due|rent|repay|renew)\b|[缴交付还]|账单|费|房租", re.I
)
_CARD_BILL = re.compile(r"card|visa|amex|loan|信用卡|花呗|白条|还款|贷", re.I)
_PLAIN_WORDS = words_of("pay payment bill invoice due for card 支付 缴费 账单 付款")


def close_paid(tx: Tx) -> None:
    is_open = Todo.state == "accepted", col(Todo.done_at).is_(None), ~col(Todo.reopened)
    bills = [todo for todo in tx.exec(select(Todo).where(*is_open)) if _BILL.search(todo.title)]
    if not bills:
        return
    recent = select(Entry.id, col(Entry.figures)).where(
        Entry.state == "booked", Entry.day >= today(tx) - RECENT, Entry.kind != "income"
    )
    latest = tx.exec(recent.order_by(col(Entry.occurred_at).desc()).limit(2000))
    payments = [(e, f) for e, f in latest if f.direction == "out" or f.kind == "repayment"]
    for todo in sorted(bills, key=lambda todo: todo.due_at or todo.created_at):
        source = tx.get(Event, todo.event_id) if todo.event_id else None
        raised_at = source.occurred_at if source else todo.created_at
        if todo.repeat and todo.due_at:
            raised_at = max(raised_at, todo.due_at - REPEAT_EARLY)
        bill = _Bill(todo.title, source.text if source else "")
        that_day = raised_at.astimezone(zone_of(tx)).date()
        for entry_id, paid in payments:
            is_later = paid.occurred_at >= raised_at if paid.has_time else paid.day >= that_day
            if is_later and bill.is_paid_by(paid) and _close(tx, todo, entry_id):
                break


class _Bill:
    """A to-do's title and its source, read once for all the payments that it is compared with."""

    def __init__(self, title: str, source: str) -> None:
        self._title, self._source = plain(title), plain(source[:3000])
        self._amounts = cache(self._stated_amounts)

    def _stated_amounts(self, currency: str) -> set[tuple[Decimal, str]]:
        stated = mentions(self._title, currency) or mentions(self._source, currency)
        return {(each.amount, each.currency or currency) for each in stated}

    def is_paid_by(self, entry: Figures) -> bool:
        """It takes the amount and a sign of the payee, or the name where no amount is known."""
        title, amounts = self._title, self._amounts(entry.currency)
        if amounts and (entry.amount, entry.currency) not in amounts:
            return False
        names = words_of(f"{entry.merchant} {entry.note}") - _PLAIN_WORDS
        is_named = not names.isdisjoint(words_of(title))
        if not (amounts or occurs_in(entry.amount, title)):
            is_shop = entry.category in ("shopping", "dining")
            return is_named and not is_shop and not re.search(r"\d{2,}", title)
        if entry.kind == "repayment":
            return is_named or _CARD_BILL.search(title) is not None
        is_odd = entry.amount % 1 != 0 and not entry.merchant  # cents seldom agree by chance
        return is_named or is_odd or (entry.category or "") == categories.by_words("expense", title)


def _close(tx: Tx, todo: Todo, entry_id: UUID) -> bool:
    """One payment closes one reminder."""
    payment = view_entry(tx, entry_id)
    if todo.event_id in payment.event_ids or not once.first_time(tx, f"bill paid {entry_id}"):
        return False
    todos.set_done(tx, todo.id, True)
    if not todo.repeat:
        todo.closed_by = next(iter(payment.event_ids), None)
    title = localise(tx, "Marked as done: $title", title=todo.title)
    draft = notes.Draft("note", title, described(tx, payment), "", payment.event_ids)
    notes.add_note(tx, draft, todo_id=todo.id)
    return True
