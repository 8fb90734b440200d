"""Finds the purchase that each refund belongs to."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import date, timedelta
from typing import Any
from uuid import UUID

from sqlalchemy import ARRAY, Uuid, any_, literal
from sqlalchemy.orm import aliased
from sqlmodel import col, select

from lifeloom.core.app import Tx
from lifeloom.features.ledger.figures import Figures
from lifeloom.features.ledger.models import Entry
from lifeloom.features.ledger.store import recategorise

RETURN_WITHIN = timedelta(days=120)

type Purchase = tuple[UUID, str, Figures]  # with its state


def link_refunds(tx: Tx, entry_ids: Collection[UUID], days: Collection[date]) -> None:
    """For the refunds that these entries, which have just been written on `days`, may affect."""
    earlier = "SELECT id FROM ledger_entries WHERE refund_of = ANY(%b)"
    linked = tx.sql(earlier, list(entry_ids)).scalars().all()
    affected = (col(Entry.kind) == "refund") & (
        col(Entry.day).between(min(days), max(days) + RETURN_WITHIN)
        | (col(Entry.id) == any_(literal(linked, ARRAY(Uuid))))
    )
    query = select(Entry.id, Entry.merchant_label, Entry.refund_of, col(Entry.figures))
    refunds = tx.exec(query.where(affected, Entry.state == "booked")).all()
    purchases = purchases_at(tx, [(label, figures) for _, label, _, figures in refunds if label])
    changed = [
        (purchase_id, refund_id)
        for refund_id, label, before, figures in refunds
        if (purchase_id := purchase_of(figures, purchases[label])) != before
    ]
    if changed:
        link = "UPDATE ledger_entries SET refund_of = %s, counts_on = day WHERE id = %s"
        tx.connection().exec_driver_sql(link, changed)
    follow_purchases(tx, affected)


def purchases_at(tx: Tx, refunds: list[tuple[int, Figures]]) -> dict[int | None, list[Purchase]]:
    """By merchant, the oldest first."""
    found = defaultdict[int | None, list[Purchase]](list)
    if days := [figures.day for _, figures in refunds]:
        query = select(Entry.merchant_label, Entry.id, Entry.state, col(Entry.figures)).where(
            col(Entry.merchant_label).in_({label for label, _ in refunds}),
            col(Entry.day).between(min(days) - RETURN_WITHIN, max(days)),
            col(Entry.state).in_(["booked", "void"]),
            Entry.kind == "expense",
        )
        in_order = query.order_by(col(Entry.day), col(Entry.occurred_at))
        for label, entry_id, state, figures in tx.exec(in_order):
            found[label].append((entry_id, state, figures))
    return found


def purchase_of(refund: Figures, purchases: list[Purchase]) -> UUID | None:
    """The same order, or else the same amount, or else the only purchase that is large enough."""
    first, end = (
        bisect_left(purchases, day, key=lambda each: each[2].day)
        for day in (refund.day - RETURN_WITHIN, refund.day + timedelta(days=1))
    )
    choices = []
    for place, (entry_id, state, paid) in enumerate(purchases[first:end]):
        if paid.currency != refund.currency or paid.amount < refund.amount:
            continue
        is_whole, is_order = paid.amount == refund.amount, "" != paid.order == refund.order
        is_timed = paid.has_time and refund.has_time
        is_later = is_timed and paid.day == refund.day and paid.occurred_at > refund.occurred_at
        if not is_later and (state == "booked" or (is_order and is_whole)):
            choices.append((is_order, is_whole, place, entry_id))
    if not choices:
        return None
    is_order, is_whole, _, entry_id = max(choices)
    return entry_id if is_order or is_whole or len(choices) == 1 else None


def voided_with(tx: Tx, purchase_ids: Collection[UUID]) -> Sequence[UUID]:
    """The refunds that count again if these purchases do."""
    query = "SELECT id FROM ledger_entries WHERE refund_of = ANY(%b) AND state = 'void'"
    return tx.sql(query, list(purchase_ids)).scalars().all() if purchase_ids else ()


def follow_purchases(tx: Tx, which: Any) -> None:
    """A refund counts on the day and in the category of its purchase, and only if that does."""
    purchase = aliased(Entry)
    query = select(Entry, purchase).where(which, Entry.refund_of == purchase.id)
    categories, moved = [], []
    for refund, paid in tx.exec(query.execution_options(populate_existing=True)):
        state = "void" if (refund.state, paid.state) == ("booked", "void") else refund.state
        if (state, paid.day) != (refund.state, refund.counts_on):
            moved.append((state, paid.day, refund.id))
        if (filed := _filed_with(refund, paid.figures)) != refund.figures:
            categories.append((refund.id, filed))
    if moved:
        move = "UPDATE ledger_entries SET state = %s, counts_on = %s WHERE id = %s"
        tx.connection().exec_driver_sql(move, moved)
    recategorise(tx, categories)


def _filed_with(refund: Entry, paid: Figures) -> Figures:
    """With its purchase's category, split and tags, where the user gave it none of its own."""
    figures, edits = refund.figures, refund.edits or {}
    if "tags" not in edits:
        figures = figures._replace(tags=paid.tags or [])
    if "category" in edits:
        return figures
    if paid.split and figures.amount < paid.amount:  # of one part, if the amount shows which
        alike = (category for category, share in paid.shares.items() if share == figures.amount)
        return figures._replace(category=next(alike, paid.category), split=[])
    return figures._replace(category=paid.category, split=paid.split or [])
