"""`delivery-ID`: send a push, for 15 hours if need be."""

from datetime import timedelta

from temporalio import workflow
from temporalio.common import RetryPolicy
from temporalio.exceptions import ActivityError

from workflows.steps import Pipeline, attempt, take

with workflow.unsafe.imports_passed_through():
    from activities.outside import DeliverySteps
    from activities.steps import Work

SENDING = RetryPolicy(
    initial_interval=timedelta(seconds=2),
    backoff_coefficient=3.1,
    maximum_interval=timedelta(hours=8),
    maximum_attempts=11,
)


@workflow.defn(name="Delivery")
class DeliveryWorkflow(Pipeline):
    @workflow.run
    async def run(self, work: Work) -> None:
        async with self.holding(work):
            try:
                await attempt(DeliverySteps.send_push, work, retry=SENDING)
            except ActivityError:
                await take(DeliverySteps.give_up_push, work)
                raise
