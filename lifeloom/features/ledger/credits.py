"""Tells which credits that came as income give back the price of a purchase."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import date
from decimal import Decimal
from uuid import UUID

from sqlalchemy import ARRAY, Uuid, any_, literal
from sqlmodel import col, select

from lifeloom.core.app import Tx
from lifeloom.features.ledger import categories, kind_words
from lifeloom.features.ledger.accounts.directory import Directory
from lifeloom.features.ledger.figures import Figures
from lifeloom.features.ledger.models import Entry, Evidence
from lifeloom.features.ledger.refunds import RETURN_WITHIN, purchase_of, purchases_at


def recognise_refunds(tx: Tx, days: Collection[date]) -> set[UUID]:
    """Of the credits that entries of these days may affect. Returns those whose kind changes."""
    typed_in = select(Evidence.id).where(
        Evidence.entry_id == Entry.id, Evidence.channel == "manual"
    )
    query = select(Entry).where(
        Entry.kind != "expense",
        (col(Entry.kind) == "income") | (col(Entry.paired_kind) == "refund"),
        col(Entry.day).between(min(days), max(days) + RETURN_WITHIN),
        Entry.state == "booked",
        ~typed_in.exists(),
    )
    in_order = query.order_by(col(Entry.day), col(Entry.occurred_at), col(Entry.id))
    found = tx.exec(in_order.execution_options(populate_existing=True)).all()
    shops = purchases_at(tx, [(e.merchant_label, e.figures) for e in found if e.merchant_label])
    returned = _returned(tx, [paid[0] for own in shops.values() for paid in own], found)
    accounts = Directory(tx).by_id if shops else {}
    changed = set()
    for credit in found:
        figures = credit.figures
        account = accounts.get(figures.account_id or "")
        is_said = kind_words.REFUND.search(f"{figures.merchant} {figures.note}".lower())
        left = [
            (paid_id, state, paid)
            for paid_id, state, paid in shops.get(credit.merchant_label, ())
            if state == "booked"
            and paid.amount - returned[paid_id] >= figures.amount
            and (is_said or paid.amount == figures.amount)
        ]
        # A wallet says when it refunds. Its other credits are from people.
        is_income = _is_earned(figures) or (account and account.type == "wallet")
        if "kind" in (credit.edits or {}) or (is_income and not is_said):
            left = []
        if paid_id := purchase_of(figures, left):
            returned[paid_id] += figures.amount
        is_refund = bool(paid_id) or any(purchase_of(figures, [each]) for each in left)
        if is_refund != (credit.paired_kind == "refund"):
            credit.paired_kind = "refund" if is_refund else None
            changed.add(credit.id)
    tx.flush()
    return changed


def _is_earned(credit: Figures) -> bool:
    return categories.by_words("income", credit.merchant, note=credit.note) is not None


def _returned(tx: Tx, purchase_ids: list[UUID], but: Sequence[Entry]) -> dict[UUID | None, Decimal]:
    """How much of each purchase other refunds have given back."""
    found, own = defaultdict[UUID | None, Decimal](Decimal), {each.id for each in but}
    query = select(Entry.id, Entry.refund_of, col(Entry.figures)).where(
        col(Entry.refund_of) == any_(literal(purchase_ids, ARRAY(Uuid)))
    )
    for entry_id, paid_id, figures in tx.exec(query) if purchase_ids else ():
        if entry_id not in own:
            found[paid_id] += figures.amount
    return found
