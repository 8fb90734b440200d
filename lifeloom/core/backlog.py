"""Runs tasks and reports on them. The workflow decides when; this module decides what."""

import errno
import logging
import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import batched
from uuid import UUID

import psycopg
from sqlalchemy import exc
from sqlmodel import col, func, select

from lifeloom.core import clock
from lifeloom.core.app import SYSTEM, App, Tx
from lifeloom.core.errors import LifeloomError
from lifeloom.core.logs import describe
from lifeloom.core.tasks import PROGRESS_TOPIC, Job, PostponedError, Task

MAX_ATTEMPTS = 3
RETRY_DELAY = timedelta(seconds=2)
# Faults of the machine, not of the task. They go to Temporal, which retries without limit.
_OUTAGES = (exc.OperationalError, exc.InterfaceError, exc.TimeoutError, psycopg.OperationalError)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Counts:
    pending: int
    failed: int
    by_kind: dict[str, int]  # pending
    held: dict[str, int]  # waiting for the user, and so not pending


def plan(
    tx: Tx, job: Job, busy: Collection[UUID], lanes: int
) -> tuple[list[list[UUID]], datetime | None]:
    """Batches to start in `lanes` free lanes, and when to ask again if some tasks must wait."""
    query = select(Task.id, Task.due_at).where(
        Task.user_id == tx.user_id,
        Task.kind == job.kind,
        ~col(Task.failed),
        col(Task.id).not_in(busy),
    )
    waiting = tx.exec(query.order_by(col(Task.due_at), col(Task.id)).limit(lanes * job.batch)).all()
    if not waiting:
        return [], None
    if hold := job.hold(tx):
        return [], hold.until
    now = clock.now()
    due = [task_id for task_id, due_at in waiting if due_at <= now]
    later = min((due_at for _, due_at in waiting if due_at > now), default=None)
    size = max(job.together, math.ceil(len(due) / lanes))
    return [list(batch) for batch in batched(due, size)], later


def work(app: App, job: Job, user_id: int, task_ids: Collection[UUID]) -> None:
    """Run those of the tasks that are still waiting."""
    for group in batched(task_ids, job.together):
        with app.transaction(user_id) as tx:
            if job.hold(tx):
                return
            query = select(Task).where(col(Task.id).in_(group), ~col(Task.failed))
            tasks = list(tx.exec(query.order_by(col(Task.due_at), col(Task.id))))
        if tasks:
            _attempt(app, job, tasks)


def _attempt(app: App, job: Job, tasks: list[Task]) -> None:
    try:
        job.run(app, tasks)
    except PostponedError:
        _set_back(app, tasks, None, attempts=0)
    except LifeloomError as error:
        _set_back(app, tasks, error, attempts=MAX_ATTEMPTS)
    except Exception as error:
        if is_outage(error):
            raise
        if len(tasks) > 1:  # find the one at fault
            for task in tasks:
                work(app, job, task.user_id, [task.id])
            return
        _set_back(app, tasks, unexpected(job.kind, error), attempts=1)


def is_outage(error: Exception) -> bool:
    return isinstance(error, _OUTAGES) or getattr(error, "errno", None) == errno.ENOSPC


def unexpected(kind: str, error: Exception) -> LifeloomError:
    """Log a fault of ours, and word it for the user."""
    log.warning("%s failed: %s", kind, describe(error))
    return LifeloomError(
        "An unexpected $type stopped this. Retry it, or report it with the worker's log.",
        type=type(error).__name__,
    )


def _set_back(app: App, tasks: list[Task], error: LifeloomError | None, attempts: int) -> None:
    with app.transaction(tasks[0].user_id) as tx:
        query = select(Task).where(col(Task.id).in_([task.id for task in tasks]))
        for task in tx.exec(query.with_for_update()):
            task.attempts += attempts
            task.due_at = clock.now() + RETRY_DELAY
            if error and task.attempts >= MAX_ATTEMPTS:
                task.failed, task.error = True, error.stored()
        tx.announce(PROGRESS_TOPIC)


def open_queues(
    app: App, user_id: int = SYSTEM, *, only_due: bool = False
) -> list[tuple[int, str]]:
    """Each user and kind with a task that is neither finished nor failed."""
    query = select(Task.user_id, Task.kind).where(~col(Task.failed))
    if only_due:
        query = query.where(col(Task.due_at) <= clock.now())
    with app.transaction(user_id) as tx:
        return list(tx.exec(query.distinct()))


def open_subjects(app: App, user_id: int, kind: str) -> list[UUID]:
    with app.transaction(user_id) as tx:
        return list(tx.exec(select(Task.subject).where(Task.kind == kind, ~col(Task.failed))))


def is_pending(tx: Tx, job: Job) -> bool:
    hold = job.hold(tx)
    return hold is None or hold.counts_as_pending


def count(tx: Tx, jobs: Mapping[str, Job]) -> Counts:
    # A task that is scheduled for later, like an approval's expiry, is not unfinished work.
    now = clock.now()
    delayed = col(Task.kind).in_([kind for kind, job in jobs.items() if not job.is_timer]) & (
        col(Task.due_at) <= now + timedelta(minutes=1)
    )
    soon = delayed | (col(Task.due_at) <= now)
    query = select(Task.kind, Task.failed, func.count()).where(Task.user_id == tx.user_id, soon)
    failed, pending, held = 0, dict[str, int](), dict[str, int]()
    for kind, is_failed, number in tx.exec(query.group_by(col(Task.kind), col(Task.failed))).all():
        if is_failed:
            failed += number
        else:
            is_held = kind in jobs and not is_pending(tx, jobs[kind])
            (held if is_held else pending)[kind] = number
    return Counts(sum(pending.values()), failed, pending, held)
