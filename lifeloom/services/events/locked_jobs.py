"""Jobs that do all their work in one transaction, under the lock on the user's events."""

from collections.abc import Callable
from uuid import UUID

from lifeloom.core import outbox
from lifeloom.core.app import App, Tx


def under_lock(work: Callable[[Tx, set[UUID]], None]) -> Callable[[App, list[outbox.Task]], None]:
    """`work` is given the subjects of the tasks that were still to do."""

    def run(app: App, due: list[outbox.Task]) -> None:
        with app.transaction(due[0].user_id) as tx:
            tx.serialise("events")  # first: whoever holds it may be renewing these tasks
            work(tx, outbox.finish(tx, due))

    return run
