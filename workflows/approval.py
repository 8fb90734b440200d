"""One request for an outside action: wait for the decision, act, tell the conversation."""

import contextlib

from temporalio import workflow

from workflows.policies import HEARTBEAT, LONG, PATIENT, QUICK

with workflow.unsafe.imports_passed_through():
    from activities.approvals import ApprovalActivities
    from activities.backlog import Subject


@workflow.defn(name="Approval")
class ApprovalWorkflow:
    def __init__(self) -> None:
        self._woken = False

    @workflow.signal
    def wake(self) -> None:
        """Decides nothing: the decision is read from the database."""
        self._woken = True

    @workflow.run
    async def run(self, approval: Subject) -> None:
        while (seconds := await self._seconds_to_decide(approval)) is not None:
            with contextlib.suppress(TimeoutError):
                await workflow.wait_condition(
                    lambda: self._woken, timeout=seconds, timeout_summary="waiting for a decision"
                )
        for step in (
            ApprovalActivities.execute_if_approved,
            ApprovalActivities.resume_conversation,
        ):
            await workflow.execute_activity_method(
                step,
                approval,
                start_to_close_timeout=LONG,
                heartbeat_timeout=HEARTBEAT,
                retry_policy=PATIENT,
            )

    async def _seconds_to_decide(self, approval: Subject) -> float | None:
        self._woken = False
        return await workflow.execute_local_activity_method(
            ApprovalActivities.seconds_to_decide,
            approval,
            start_to_close_timeout=QUICK,
            retry_policy=PATIENT,
        )
