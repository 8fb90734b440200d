"""`approval-ID`: wait for the decision → act → tell the conversation."""

from temporalio import workflow

from workflows.policies import PATIENT
from workflows.steps import Timer, attempt

with workflow.unsafe.imports_passed_through():
    from activities.approvals import ApprovalSteps
    from activities.steps import Work


@workflow.defn(name="Approval")
class ApprovalWorkflow(Timer):
    @workflow.run
    async def run(self, work: Work) -> None:
        async with self.holding(work):
            await self.wait(ApprovalSteps.seconds_to_decide, work)
            await attempt(ApprovalSteps.execute_if_approved, work, retry=PATIENT)
            await attempt(ApprovalSteps.resume_conversation, work, retry=PATIENT)
