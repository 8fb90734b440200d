"""Works through one user's tasks of one kind: reading uploads, analysing them, and so on.

One workflow for a queue, instead of one for each item, keeps Temporal's cost for a bulk import
small, and makes an outage one timer.
"""

import asyncio
import contextlib
from uuid import UUID

from temporalio import workflow
from temporalio.common import Priority

from workflows.policies import HEARTBEAT, LONG, PATIENT, QUICK

with workflow.unsafe.imports_passed_through():
    from activities.backlog import BacklogActivities, Batch, Plan, PlanRequest, Queue

MAX_HISTORY_EVENTS = 2000
EAGER_ROUNDS = 3  # after these, a steady trickle is left to gather
# Every queue has one batch at the usual priority, and so goes ahead of the bulk of any import.
BEHIND = Priority(priority_key=4)

type Handle = workflow.ActivityHandle[bool | None]


def _took_a_turn(handle: Handle) -> bool:
    return handle.done() and not handle.exception() and bool(handle.result())


@workflow.defn(name="Backlog")
class BacklogWorkflow:
    def __init__(self) -> None:
        self._woken = False
        self._running: list[tuple[Handle, list[UUID]]] = []
        self._leading: Handle | None = None

    @workflow.signal
    def wake(self) -> None:
        self._woken = True

    @workflow.run
    async def run(self, queue: Queue) -> None:
        rounds = 0
        while workflow.info().get_current_history_length() < MAX_HISTORY_EVENTS:
            self._woken = False
            is_slow = any(_took_a_turn(handle) for handle, _ in self._running)
            self._running = [entry for entry in self._running if not entry[0].done()]
            plan = await workflow.execute_local_activity_method(
                BacklogActivities.plan_tasks,
                PlanRequest(queue, [task_ids for _, task_ids in self._running]),
                start_to_close_timeout=QUICK,
                retry_policy=PATIENT,
            )
            for task_ids in plan.batches:
                self._start(Batch(queue, task_ids))
            if not (self._running or self._woken or plan.wait_seconds):
                return
            rounds += 1
            if rounds > EAGER_ROUNDS and plan.is_trickle and not is_slow:
                await workflow.sleep(plan.gather_seconds)
            await self._next_change(plan)
        await asyncio.gather(*(handle for handle, _ in self._running))
        workflow.continue_as_new(queue)

    def _start(self, batch: Batch) -> None:
        leads = self._leading is None or self._leading.done()
        handle = workflow.start_activity_method(
            BacklogActivities.run_tasks,
            batch,
            start_to_close_timeout=LONG,
            heartbeat_timeout=HEARTBEAT,
            retry_policy=PATIENT,
            summary=f"{batch.queue.kind} × {len(batch.task_ids)}",
            priority=Priority.default if leads else BEHIND,
        )
        self._leading = handle if leads else self._leading
        self._running.append((handle, batch.task_ids))

    async def _next_change(self, plan: Plan) -> None:
        has_room = len(self._running) < plan.lanes
        with contextlib.suppress(TimeoutError):
            await workflow.wait_condition(
                lambda: (self._woken and has_room) or any(h.done() for h, _ in self._running),
                timeout=plan.wait_seconds if has_room else None,
            )
