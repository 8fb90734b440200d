"""Activities that plan and run a user's tasks of one kind."""

from dataclasses import dataclass, field
from uuid import UUID

from temporalio import activity

from activities.chats import ANSWER
from activities.guard import heartbeating, private_failures
from lifeloom.core import backlog, clock
from lifeloom.core.app import App
from lifeloom.core.outbox import jobs

JOBS = dict(jobs()) | {ANSWER.kind: ANSWER}


@dataclass(frozen=True)
class Queue:
    user_id: int
    kind: str

    @property
    def workflow_id(self) -> str:
        return f"{self.kind}-user-{self.user_id}"


@dataclass(frozen=True)
class Subject:
    """A task that has a workflow of its own."""

    user_id: int
    id: UUID


@dataclass(frozen=True)
class Batch:
    queue: Queue
    task_ids: list[UUID]


@dataclass(frozen=True)
class PlanRequest:
    queue: Queue
    running: list[list[UUID]] = field(default_factory=list)


@dataclass(frozen=True)
class Plan:
    batches: list[list[UUID]]
    lanes: int
    is_trickle: bool  # the queue had less than its free lanes can take
    wait_seconds: float | None  # None: nothing else is waiting for a time
    gather_seconds: float = 1


class BacklogActivities:
    def __init__(self, app: App) -> None:
        self._app = app

    @activity.defn
    def plan_tasks(self, request: PlanRequest) -> Plan:
        job = JOBS[request.queue.kind]
        busy = [task_id for batch in request.running for task_id in batch]
        with private_failures(), self._app.transaction(request.queue.user_id) as tx:
            lanes = backlog.lanes_of(tx, job)
            free = max(lanes - len(request.running), 0)
            batches, later = backlog.plan(tx, job, busy, free)
        wait = max((later - clock.now()).total_seconds(), 0.05) if later else None
        is_trickle = 0 < sum(map(len, batches)) < free * job.batch
        return Plan(batches, lanes, is_trickle, wait, job.gather_seconds)

    @activity.defn(no_thread_cancel_exception=True)
    def run_tasks(self, batch: Batch) -> bool | None:
        """Whether it took a whole turn."""
        job, is_repeat = JOBS[batch.queue.kind], activity.info().attempt > 1
        with heartbeating():
            return backlog.work(
                self._app, job, batch.queue.user_id, batch.task_ids, is_repeat=is_repeat
            )
