"""Chooses which tasks get a workflow now. The bound is what keeps an import from being a storm."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import batched
from uuid import UUID

from sqlmodel import col, select, update

from lifeloom.core import clock, outbox
from lifeloom.core.announcements import WORKER
from lifeloom.core.app import Tx
from lifeloom.core.jobs import Job, jobs
from lifeloom.core.outbox import Task, Urgency

TIMERS_A_ROUND = 100
FOLLOW_UPS_AT_ONCE = 4  # of one kind, in the workflows of uploads; the rest go in batches
SPARE_PLACES = 2  # for each step up in urgency
STEP_TIME = timedelta(seconds=10)
LOOK_AGAIN = timedelta(seconds=1)

# For each kind and urgency that waits, when its first task is due: one step in the index for each.
_WAITING = """
    WITH RECURSIVE first (kind, urgency, due_at) AS (
        SELECT '', 0::smallint, NULL::timestamptz
        UNION ALL SELECT next.* FROM first, LATERAL (
            SELECT kind, urgency, due_at FROM outbox
            WHERE user_id = %s AND workflow_id IS NULL
            AND (kind, urgency) > (first.kind, first.urgency)
            ORDER BY kind, urgency, due_at LIMIT 1) next
    ) SELECT * FROM first WHERE due_at IS NOT NULL
"""
# A workflow that sleeps until its next attempt takes no place.
_RUNNING = """
    SELECT min(urgency) FROM outbox WHERE user_id = %s AND kind = %s AND due_at <= %s
    AND workflow_id IS NOT NULL AND starts_with(workflow_id, %s) GROUP BY workflow_id
"""
_WORKERS = """
    SELECT count(*) FROM pg_stat_activity
    WHERE application_name = %s AND datname = current_database()
"""


@dataclass(frozen=True)
class Start:
    job: Job
    workflow_id: str
    subjects: list[UUID]
    urgency: int


@dataclass
class Round:
    starts: list[Start] = field(default_factory=list)
    again_at: datetime | None = None  # when more may start, even with no news

    def look_at(self, moment: datetime | None) -> None:
        self.again_at = min(filter(None, [self.again_at, moment]), default=None)


def admit(tx: Tx, gathering: Mapping[str, datetime]) -> Round:
    """Gives tasks their workflows' ids. Until it is done `gathering`, a kind needs a full batch."""
    tx.serialise("admission")
    found, now = Round(), clock.now()
    for kind, urgency, due_at in tx.sql(_WAITING, tx.user_id).all():
        job = jobs()[kind]
        if due_at > now and not job.is_timer:
            found.look_at(due_at)
        elif hold := job.hold(tx):
            found.look_at(hold.until)
        elif room := TIMERS_A_ROUND if job.is_timer else _room(tx, job, urgency):
            for tasks in batched(_next(tx, job, urgency, room * job.batch), job.batch):
                may_grow = len(tasks) < job.batch or tasks[0].subject == outbox.own_subject(tx)
                if may_grow and not job.is_timer and gathering.get(kind, now) > now:
                    continue
                start = Start(job, job.workflow_id(tasks[0]), [t.subject for t in tasks], urgency)
                these = update(Task).where(col(Task.id).in_([task.id for task in tasks]))
                tx.connection().execute(these.values(workflow_id=start.workflow_id))
                found.starts.append(start)
            found.look_at(now + LOOK_AGAIN)  # for what was locked, gathers, or is due later
    return found


def keep(tx: Tx, finished: Task, subjects: Sequence[UUID]) -> None:
    """The workflow that finished a task goes on with what follows for these subjects, if it can."""
    query = select(Task).where(col(Task.subject).in_(subjects), col(Task.workflow_id).is_(None))
    pipeline, free = jobs()[finished.kind].name, tx.exec(query).all()
    able = [each for each in free if (hold := jobs()[each.kind].hold(tx)) is None or hold.is_brief]
    if step := next((each for each in free if jobs()[each.kind].name == pipeline), None):
        step.urgency = finished.urgency
    if step and step in able:
        if _room(tx, jobs()[step.kind], step.urgency):
            step.workflow_id = finished.workflow_id
            # That step is likely to change the event, and then to keep its follow-ups.
            outbox.rest(tx, [each for each in free if each is not step], STEP_TIME)
        else:
            step.due_at = clock.now() + outbox.CLOSING_TIME
        return
    for task in able:
        if len(_running(tx, task.kind, pipeline)) < FOLLOW_UPS_AT_ONCE:
            task.workflow_id = finished.workflow_id


def _room(tx: Tx, job: Job, urgency: int) -> int:
    """A user has the same share of every worker. A single place stays one, for its order."""
    workers = tx.sql(_WORKERS, WORKER).scalar_one() if job.at_once > 1 else 1
    places, running = job.at_once * max(int(workers), 1), _running(tx, job.kind, job.name)
    in_all = places + SPARE_PLACES * (Urgency.BULK - urgency)
    return max(min(places - running.count(urgency), in_all - len(running)), 0)


def _running(tx: Tx, kind: str, pipeline: str) -> list[int]:
    """Each workflow's urgency."""
    return list(tx.sql(_RUNNING, tx.user_id, kind, clock.now(), f"{pipeline}-").scalars())


def _next(tx: Tx, job: Job, urgency: int, count: int) -> Sequence[Task]:
    """The oldest, except where someone may be waiting for the newest."""
    query = select(Task).where(
        Task.user_id == tx.user_id,
        Task.kind == job.kind,
        Task.urgency == urgency,
        col(Task.workflow_id).is_(None),
    )
    if not job.is_timer:
        query = query.where(Task.due_at <= clock.now())
    order = col(Task.due_at), col(Task.id)
    query = query.order_by(*(each.desc() if urgency < Urgency.USUAL else each for each in order))
    return tx.exec(query.limit(count).with_for_update(skip_locked=True)).all()
