"""`maintenance-…`: expire → prune → retention → consolidate."""

from temporalio import workflow

from workflows.steps import Pipeline, take

with workflow.unsafe.imports_passed_through():
    from activities.runs import MaintenanceSteps
    from activities.steps import Work


@workflow.defn(name="Maintenance")
class MaintenanceWorkflow(Pipeline):
    @workflow.run
    async def run(self, work: Work) -> None:
        async with self.holding(work):
            await take(MaintenanceSteps.expire, work)
            await take(MaintenanceSteps.prune, work)
            await take(MaintenanceSteps.apply_retention, work)
            await take(MaintenanceSteps.consolidate_memories, work)
