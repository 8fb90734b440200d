"""After the books change: budgets, price rises and paid bills."""

from uuid import UUID

from lifeloom.core import outbox
from lifeloom.core.app import Tx
from lifeloom.core.jobs import Job
from lifeloom.features.ledger import bills, booking, budgets, recurring


def _watch(tx: Tx, due: set[UUID]) -> None:
    if due:
        budgets.alert(tx)
        recurring.alert(tx)
        bills.close_paid(tx)


WATCH = Job(booking.WATCH_KIND, outbox.claiming(_watch, locks_events=True))
