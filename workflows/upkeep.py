"""Scheduled workflows that keep the installation in order."""

from temporalio import workflow

from workflows.policies import HEARTBEAT, LONG, PATIENT, QUICK

with workflow.unsafe.imports_passed_through():
    from activities.upkeep import UpkeepActivities


@workflow.defn(name="Sweep")
class SweepWorkflow:
    """Starts whatever is unfinished and not running."""

    @workflow.run
    async def run(self) -> None:
        await workflow.execute_local_activity_method(
            UpkeepActivities.wake_unfinished, start_to_close_timeout=QUICK, retry_policy=PATIENT
        )


@workflow.defn(name="Tidy")
class TidyWorkflow:
    @workflow.run
    async def run(self) -> None:
        await workflow.execute_activity_method(
            UpkeepActivities.tidy_files,
            start_to_close_timeout=LONG,
            heartbeat_timeout=HEARTBEAT,
            retry_policy=PATIENT,
        )
