"""Runs tasks and reports on them. The workflow decides when; this module decides what."""

import errno
import logging
import math
import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import batched
from uuid import UUID

import psycopg
from sqlalchemy import bindparam, exc
from sqlmodel import col, func, select, update

from lifeloom.core import clock, metrics
from lifeloom.core.announcements import WORKER
from lifeloom.core.app import SYSTEM, App, Tx
from lifeloom.core.errors import InvalidError, LifeloomError, NotFoundError, TooLargeError
from lifeloom.core.logs import describe
from lifeloom.core.outbox import PROGRESS_TOPIC, Job, PostponedError, Task

MAX_ATTEMPTS = 3
MAX_DEATHS = 5  # of the worker while it repeats one task
RETRY_DELAY = timedelta(seconds=2)
TURN_SECONDS = 5  # then a batch gives up its place in the worker, and the rest is planned again
# Faults of the machine, not of the task. They go to Temporal, which retries without limit.
_OUTAGES = (exc.OperationalError, exc.InterfaceError, exc.TimeoutError, psycopg.OperationalError)
_PAST_A_LIMIT = "54"  # the SQLSTATE class that is operational too, but that no wait will mend
_OF_ONE_ITEM = (InvalidError, NotFoundError, TooLargeError)
_WAITING = (  # built once, since that costs as much as running it
    select(Task)
    .where(col(Task.id).in_(bindparam("ids", expanding=True)), ~col(Task.failed))
    .order_by(col(Task.due_at), col(Task.id))
)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Counts:
    pending: int
    failed: int
    by_kind: dict[str, int]  # pending
    held: dict[str, int]  # waiting for the user, and so not pending


def lanes_of(tx: Tx, job: Job) -> int:
    """A user has the same share of every worker. A single lane stays one, for its order."""
    if job.lanes == 1:
        return 1
    workers: int = tx.sql(
        "SELECT count(*) FROM pg_stat_activity "
        "WHERE application_name = %s AND datname = current_database()",
        WORKER,
    ).scalar_one()
    return job.lanes * max(workers, 1)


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


def work(
    app: App, job: Job, user_id: int, task_ids: Collection[UUID], *, is_repeat: bool = False
) -> bool:
    """Run those of the tasks that are still waiting, for one turn. Whether that was used up.

    `is_repeat` says that the same tasks were started before, and no end was reported.
    """
    started = time.monotonic()
    for done, group in enumerate(batched(task_ids, job.together), 1):
        if (tasks := _waiting(app, job, user_id, group)) and is_repeat:
            _attempt_again(app, job, tasks)
        elif tasks:
            _attempt(app, job, tasks)
        if (time.monotonic() - started) / done * (done + 1) > TURN_SECONDS:  # with one more
            return True
    return False


def _waiting(app: App, job: Job, user_id: int, task_ids: Collection[UUID]) -> list[Task]:
    with app.transaction(user_id) as tx:
        return [] if job.hold(tx) else list(tx.exec(_WAITING, params={"ids": list(task_ids)}))


def _attempt(app: App, job: Job, tasks: list[Task]) -> None:
    try:
        with metrics.JOBS.timing(job.kind):
            job.run(app, tasks)
    except PostponedError:
        _set_back(app, tasks, None, attempts=0)
    except Exception as error:
        if is_outage(error):
            raise
        is_known = isinstance(error, LifeloomError)
        if len(tasks) > 1 and (isinstance(error, _OF_ONE_ITEM) or not is_known):
            for task in tasks:  # find the one at fault
                work(app, job, task.user_id, [task.id])
        elif isinstance(error, LifeloomError):
            _set_back(app, tasks, error, attempts=MAX_ATTEMPTS)
        else:
            _set_back(app, tasks, unexpected(job.kind, error), attempts=1)


def _attempt_again(app: App, job: Job, tasks: list[Task]) -> None:
    """Counts the attempt first, so that a task which kills its worker cannot do so for ever."""
    first = tasks[0]
    if len(tasks) > 1 and any(task.attempts for task in tasks):
        for task in tasks:  # find the one at fault
            work(app, job, task.user_id, [task.id], is_repeat=True)
    elif first.attempts >= MAX_DEATHS:
        fatal = LifeloomError(
            "The worker stopped each time it tried this. Give it more memory, then retry."
        )
        _set_back(app, tasks, fatal, attempts=0)
    else:
        _count(app, tasks, 1)
        try:
            _attempt(app, job, tasks)
        finally:
            _count(app, tasks, -1)


def _count(app: App, tasks: list[Task], attempts: int) -> None:
    with app.transaction(tasks[0].user_id) as tx:
        these = update(Task).where(col(Task.id).in_([task.id for task in tasks]))
        tx.exec(these.values(attempts=col(Task.attempts) + attempts))


def is_outage(error: Exception) -> bool:
    if isinstance(error, _OUTAGES):
        state = getattr(getattr(error, "orig", error), "sqlstate", None) or ""
        return not state.startswith(_PAST_A_LIMIT)
    return getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)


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
