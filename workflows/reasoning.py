"""`reasoning-…`: select → think about each batch, kept as it is done → publish."""

from temporalio import workflow
from temporalio.exceptions import ActivityError

from workflows.steps import Pipeline, attempt, take

with workflow.unsafe.imports_passed_through():
    from activities.runs import ReasoningSteps
    from activities.steps import Work


@workflow.defn(name="Reasoning")
class ReasoningWorkflow(Pipeline):
    @workflow.run
    async def run(self, work: Work) -> None:
        async with self.holding(work):
            try:
                for batch in await take(ReasoningSteps.select_events, work):
                    await take(ReasoningSteps.think_about_batch, work, batch)
            except ActivityError:
                await attempt(ReasoningSteps.publish_notes_so_far, work)
                raise
            await take(ReasoningSteps.publish_notes, work)
