"""Finds the purchase that each refund belongs to."""

from collections.abc import Collection, Sequence
from datetime import UTC, datetime, timedelta
from uuid import UUID

from lifeloom.core.app import Tx

RETURN_WITHIN = timedelta(days=120)
# The same order, or else the same amount, or else the only purchase there that is large enough.
_LINK = """
    UPDATE ledger_entries refund SET refund_of = (
        SELECT id FROM (
            SELECT id, occurred_at, amount = refund.amount AS is_whole, count(*) OVER () AS choices,
                   coalesce(order_label = refund.order_label, false) AS is_order
            FROM ledger_entries
            WHERE merchant_label = refund.merchant_label AND kind = 'expense'
            AND occurred_at BETWEEN refund.occurred_at - %s AND refund.occurred_at
            AND currency = refund.currency AND amount >= refund.amount
            AND (state = 'booked' OR state = 'void' AND order_label = refund.order_label
                 AND amount = refund.amount)
        ) purchases WHERE is_order OR is_whole OR choices = 1
        ORDER BY is_order DESC, is_whole DESC, occurred_at DESC LIMIT 1
    )
    WHERE kind = 'refund' AND state = 'booked' AND occurred_at BETWEEN %s AND %s
"""


def link_refunds(tx: Tx, start: datetime, end: datetime) -> None:
    """For the refunds that entries of this period may affect."""
    tx.sql(_LINK, RETURN_WITHIN, start.astimezone(UTC), end.astimezone(UTC) + RETURN_WITHIN)
    follow_purchases(tx)


def voided_with(tx: Tx, purchase_ids: Collection[UUID]) -> Sequence[UUID]:
    """The refunds that count again if these purchases do."""
    query = "SELECT id FROM ledger_entries WHERE refund_of = ANY(%b) AND state = 'void'"
    return tx.sql(query, list(purchase_ids)).scalars().all() if purchase_ids else ()


def follow_purchases(tx: Tx) -> None:
    """A refund has the category of its purchase, and does not count if the purchase does not."""
    tx.sql(
        "UPDATE ledger_entries refund SET state = 'void' WHERE refund_of IS NOT NULL "
        "AND state = 'booked' AND (SELECT state FROM ledger_entries WHERE id = refund.refund_of) "
        "= 'void'"
    )
    of_purchase = "(SELECT category FROM ledger_entries WHERE id = refund.refund_of)"
    tx.sql(
        f"UPDATE ledger_entries refund SET category = {of_purchase} "
        f"WHERE refund_of IS NOT NULL AND category IS DISTINCT FROM {of_purchase}"
    )
