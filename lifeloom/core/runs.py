"""Recurring runs, such as the digest. A Temporal Schedule starts each, or the user does."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta

from sqlmodel import col, delete

from lifeloom.core import clock, outbox
from lifeloom.core.accounts.users import current_user, zone_of
from lifeloom.core.app import App, Tx
from lifeloom.core.columns import new_id
from lifeloom.core.failures import Failure
from lifeloom.core.jobs import Timing, jobs
from lifeloom.core.outbox import Task


@dataclass(frozen=True)
class Timetable:
    zone: str
    offset: timedelta  # from when the user was added, which spreads users over the hour
    timings: dict[str, Timing | None]  # by kind


def timetable_of(tx: Tx) -> Timetable:
    offset = timedelta(seconds=(int(current_user(tx).created_at.timestamp()) - 60) % 3600)
    timings = {job.kind: job.timing(tx) for job in jobs().values() if job.timing}
    return Timetable(zone_of(tx).key, offset, timings)


def start(tx: Tx, kind: str) -> str:
    """Start a run by hand. Returns its workflow's id."""
    outbox.wake(tx)
    return jobs()[kind].workflow_id(_add_task(tx, kind, None))


def begin_scheduled(tx: Tx, kind: str, workflow_id: str) -> list[Task]:
    """A Schedule knows nothing of the outbox, so its run enters itself there."""
    is_due = jobs()[kind].is_due
    return [_add_task(tx, kind, workflow_id)] if is_due is None or is_due(tx) else []


def catch_up(tx: Tx) -> None:
    """Write a digest or report that its schedule missed, as after the loss of Temporal's state."""
    for job in jobs().values():
        if job.is_due and job.is_due(tx) and not outbox.waiting(tx, job.kind):
            outbox.enqueue(tx, job.kind, [outbox.own_subject(tx)])


def finishing(work: Callable[[App, int], None]) -> Callable[[App, list[Task]], None]:
    """Makes `work`, which is given a user, the last step of a run."""

    def run(app: App, due: list[Task]) -> None:
        work(app, due[0].user_id)
        with app.transaction(due[0].user_id) as tx:
            outbox.finish(tx, due)
            tx.exec(delete(Failure).where(col(Failure.kind) == due[0].kind))

    return run


def _add_task(tx: Tx, kind: str, workflow_id: str | None) -> Task:
    task = Task(
        user_id=tx.user_id, kind=kind, subject=new_id(), due_at=clock.now(), workflow_id=workflow_id
    )
    tx.insert(task)
    return task
