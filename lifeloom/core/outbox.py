"""The outbox: one row for each piece of work that is not finished.

A feature enqueues a task in the transaction that makes it necessary, and finishes it in the
transaction that stores its result. In between, the task names the workflow that holds it.
"""

from collections.abc import Callable, Collection, Iterable, Mapping
from datetime import datetime, timedelta
from enum import IntEnum
from uuid import UUID

from sqlalchemy import SmallInteger
from sqlmodel import Field, col, select, update

from lifeloom.core import clock
from lifeloom.core.app import App, Tx
from lifeloom.core.columns import Row, SealedJSON, new_id
from lifeloom.core.jobs import jobs

WORK_TOPIC = "work:"
SETTINGS_TOPIC = "settings:"
PROGRESS_TOPIC = "progress"
CLOSING_TIME = timedelta(seconds=1)  # for a workflow to end before another takes its id

# A timer's workflow must hear of the new time. Any other workflow keeps the task until it ends.
_ENQUEUE = """
    WITH new AS (SELECT * FROM unnest(%s::uuid[], %s::uuid[]) AS new (id, subject)),
    forgiven AS (DELETE FROM failures WHERE kind = %s AND subject IN (SELECT subject FROM new))
    INSERT INTO outbox (id, subject, user_id, created_at, kind, due_at, urgency)
    SELECT id, subject, %s, %s, %s, %s, %s FROM new
    ON CONFLICT (subject, kind) DO UPDATE
    SET id = excluded.id, due_at = excluded.due_at, urgency = excluded.urgency, error = NULL,
        workflow_id = CASE WHEN NOT %s THEN outbox.workflow_id END
"""


class Urgency(IntEnum):
    """Each has places that less urgent work cannot take."""

    AWAITED = 1  # someone is looking at it
    QUICK = 2  # it takes a moment
    USUAL = 3
    BULK = 4  # part of an import


class Task(Row, table=True):
    __tablename__ = "outbox"

    kind: str
    subject: UUID
    due_at: datetime
    urgency: int = Field(default=Urgency.USUAL, sa_type=SmallInteger)
    workflow_id: str | None = None
    # Of the last attempt. Temporal learns only its type, so the words wait here.
    error: dict[str, str] | None = Field(default=None, sa_type=SealedJSON)


def enqueue(
    tx: Tx,
    kind: str,
    subjects: Iterable[UUID],
    due_at: datetime | None = None,
    urgency: int = Urgency.USUAL,
) -> None:
    """Add tasks. One that exists gets a new id, so a step in flight cannot finish it."""
    if distinct := list(dict.fromkeys(subjects)):
        now, ids = clock.now(), [new_id() for _ in distinct]
        shared = (tx.user_id, now, kind, due_at or now, int(urgency))
        tx.sql(_ENQUEUE, ids, distinct, kind, *shared, jobs()[kind].is_timer)
        wake(tx)


def follow_up(tx: Tx, kind: str, texts: Mapping[UUID, str], due_at: datetime | None = None) -> None:
    """Queue the steps that features have declared for new items of this kind."""
    for job in jobs().values():
        if kind in job.follows:
            enqueue(tx, job.kind, [key for key, text in texts.items() if job.wants(text)], due_at)


def own_subject(tx: Tx) -> UUID:
    """The subject of a task that is about the user, not about a row."""
    return UUID(int=tx.user_id)


def hurry(tx: Tx, subject: UUID) -> None:
    """Someone waits for this subject. What has begun keeps the place that it has."""
    sooner = update(Task).values(urgency=Urgency.AWAITED)
    queued = col(Task.subject) == subject, col(Task.workflow_id).is_(None)
    if tx.exec(sooner.where(*queued, col(Task.urgency) > Urgency.AWAITED)).rowcount:
        tx.announce(WORK_TOPIC)


def wake(tx: Tx) -> None:
    """Have the dispatcher start what it can."""
    tx.announce(WORK_TOPIC)
    tx.announce(PROGRESS_TOPIC)


def settings_changed(tx: Tx) -> None:
    """Have the dispatcher bring the user's schedules in line, too."""
    tx.announce(SETTINGS_TOPIC)
    wake(tx)


def waiting(tx: Tx, *kinds: str) -> set[UUID]:
    """The subjects of unfinished tasks."""
    return set(tx.exec(select(Task.subject).where(col(Task.kind).in_(kinds))))


def held(tx: Tx, workflow_id: str, kind: str, subjects: Collection[UUID] = ()) -> list[Task]:
    """A workflow's tasks of one kind: all, or those for some subjects."""
    query = select(Task).where(Task.workflow_id == workflow_id, Task.kind == kind)
    found = tx.exec(query.order_by(col(Task.due_at), col(Task.id)))
    wanted = set(subjects)
    return [task for task in found if task.subject in wanted or not wanted]


def kinds_held(tx: Tx, workflow_id: str) -> list[str]:
    query = "SELECT DISTINCT kind FROM outbox WHERE workflow_id = %s ORDER BY kind"
    return list(tx.sql(query, workflow_id).scalars())


def holders(tx: Tx) -> dict[str, int]:
    """Each workflow that holds a task, with its user."""
    query = "SELECT DISTINCT workflow_id, user_id FROM outbox WHERE workflow_id IS NOT NULL"
    return dict(tx.sql(query).all())


def release(tx: Tx, workflow_id: str, tasks: Collection[Task] | None = None) -> None:
    """Give back what a workflow still holds: all, or these tasks, renewed or not."""
    statement = (
        "UPDATE outbox SET workflow_id = NULL, due_at = greatest(due_at, %s) WHERE workflow_id = %s"
    )
    values: list[object] = [clock.now() + CLOSING_TIME, workflow_id]
    if tasks is not None:
        statement += " AND kind = ANY(%s) AND subject = ANY(%s::uuid[])"
        values += [list({task.kind for task in tasks}), [task.subject for task in tasks]]
    tx.sql(statement, *values)
    tx.announce(WORK_TOPIC)  # a place is free


def wake_overdue(tx: Tx) -> None:
    """A worker may have died before it told a sleeping timer that its task is due sooner."""
    timers = col(Task.kind).in_([job.kind for job in jobs().values() if job.is_timer])
    tx.exec(update(Task).where(timers, col(Task.due_at) <= clock.now()).values(workflow_id=None))
    tx.announce(WORK_TOPIC)


def rest(tx: Tx, tasks: Iterable[Task], pause: timedelta) -> None:
    """Until then the tasks do not start, and leave any place that they have to others."""
    later = "UPDATE outbox SET due_at = %s WHERE id = ANY(%s::uuid[])"
    tx.sql(later, clock.now() + pause, [task.id for task in tasks])
    wake(tx)


def finish(tx: Tx, tasks: Iterable[Task]) -> set[UUID]:
    """Claim tasks as done. Store results only for the subjects returned: the rest are not ours."""
    tx.announce(PROGRESS_TOPIC)
    claim = "DELETE FROM outbox WHERE id = ANY(%s::uuid[]) RETURNING subject"
    return set(tx.sql(claim, [task.id for task in tasks]).scalars())


def claiming(
    work: Callable[[Tx, set[UUID]], None], *, locks_events: bool = False
) -> Callable[[App, list[Task]], None]:
    """A job's step of one transaction. `work` is given the subjects that were still to do."""

    def run(app: App, due: list[Task]) -> None:
        with app.transaction(due[0].user_id) as tx:
            if locks_events:
                tx.lock_events()  # first: whoever holds it may be renewing these tasks
            if subjects := finish(tx, due):
                work(tx, subjects)

    return run


def cancel(tx: Tx, subjects: Iterable[UUID]) -> None:
    """Drop their tasks and their failures."""
    gone = list(subjects)
    for table in ("outbox", "failures"):
        tx.sql(f"DELETE FROM {table} WHERE subject = ANY(%s::uuid[])", gone)
    wake(tx)


def cancel_kind(tx: Tx, kind: str) -> None:
    for table in ("outbox", "failures"):
        tx.sql(f"DELETE FROM {table} WHERE user_id = %s AND kind = %s", tx.user_id, kind)
