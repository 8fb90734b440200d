"""`sweep-…`: starts whatever is unfinished and not running."""

from temporalio import workflow

from workflows.policies import HEARTBEAT, LONG, PATIENT, URGENT_QUEUE
from workflows.steps import briefly

with workflow.unsafe.imports_passed_through():
    from activities.sweep import SweepSteps


@workflow.defn(name="Sweep")
class SweepWorkflow:
    @workflow.run
    async def run(self) -> None:
        await workflow.execute_activity_method(
            SweepSteps.release_lost_tasks,
            task_queue=URGENT_QUEUE,
            start_to_close_timeout=LONG,
            heartbeat_timeout=HEARTBEAT,
            retry_policy=PATIENT,
        )
        after: int | None = 0
        while after is not None:
            after = await briefly(SweepSteps.wake_users, after)
