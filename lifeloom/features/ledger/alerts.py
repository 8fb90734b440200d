"""After the books change: budgets, price rises and paid bills."""

from lifeloom.core import outbox
from lifeloom.core.app import App
from lifeloom.core.jobs import Job
from lifeloom.core.outbox import Task
from lifeloom.features.ledger import (
    bills,
    booking,
    budgets,
    recurring,
)


def _watch(app: App, due: list[Task]) -> None:
    with app.transaction(due[0].user_id) as tx:
        booking.lock(tx)  # first: whoever holds it may be renewing this task
        if outbox.finish(tx, due):
            budgets.alert(tx)
            recurring.alert(tx)
            bills.close_paid(tx)


WATCH = Job(booking.WATCH_KIND, _watch)
