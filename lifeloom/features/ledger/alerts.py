"""After the books change: subtotals, budgets, price rises and paid bills."""

from uuid import UUID

from lifeloom.core import outbox
from lifeloom.core.app import App, Tx
from lifeloom.core.jobs import Job
from lifeloom.core.outbox import Task
from lifeloom.features.ledger import bills, booking, budgets, recurring, subtotals
from lifeloom.features.ledger.accounts.changes import forget_unused
from lifeloom.features.ledger.statements.imports import is_booking
from lifeloom.features.ledger.texts import lessons


def _alert(tx: Tx, _: set[UUID]) -> None:
    if not is_booking(tx):  # such an import may yet be withdrawn; its end queues this again
        lessons.learn_from_statements(tx)
        budgets.alert(tx)
        recurring.alert(tx)
        bills.close_paid(tx)
        forget_unused(tx)


def _watch(app: App, due: list[Task]) -> None:
    with app.transaction(due[0].user_id) as tx:
        is_settled = not is_booking(tx)
    if is_settled:
        subtotals.refresh(app, due[0].user_id)
    outbox.claiming(_alert, locks_events=True)(app, due)


WATCH = Job(booking.WATCH_KIND, _watch)
