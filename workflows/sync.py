"""`sync-ID`: read again what the user asked for → fetch what is new."""

from temporalio import workflow

from workflows.steps import Pipeline, take

with workflow.unsafe.imports_passed_through():
    from activities.outside import SyncSteps
    from activities.steps import Work


@workflow.defn(name="Sync")
class SyncWorkflow(Pipeline):
    @workflow.run
    async def run(self, work: Work) -> None:
        """A service's failure is final here. It shows on the source, whose next sync is later."""
        async with self.holding(work):
            await take(SyncSteps.reread_items, work)
            await take(SyncSteps.fetch_source, work)


@workflow.defn(name="SyncDue")
class SyncDueWorkflow(Pipeline):
    """What the schedule starts."""

    @workflow.run
    async def run(self, work: Work) -> None:
        async with self.holding(work):
            await take(SyncSteps.request_due_syncs, work)
