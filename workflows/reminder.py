"""`reminder-ID`: wait until it is due → remind."""

from temporalio import workflow

from workflows.policies import URGENT_QUEUE
from workflows.steps import Timer, take

with workflow.unsafe.imports_passed_through():
    from activities.steps import Work
    from activities.tasks import TaskSteps


@workflow.defn(name="Reminder")
class ReminderWorkflow(Timer):
    @workflow.run
    async def run(self, work: Work) -> None:
        async with self.holding(work):
            await self.wait(TaskSteps.seconds_until_due, work)
            await take(TaskSteps.remind, work, queue=URGENT_QUEUE)
        if self.woken:  # it repeats, or was moved just now
            workflow.continue_as_new(work)
