"""`KIND-ID`: a job of one step, for one task or for a batch of tiny ones."""

from collections.abc import Sequence
from dataclasses import replace

from temporalio import workflow
from temporalio.common import RawValue, RetryPolicy
from temporalio.exceptions import ActivityError

from workflows.policies import USUAL
from workflows.steps import Pipeline, attempt, failure_type, record_failure

with workflow.unsafe.imports_passed_through():
    from activities.steps import PUT_OFF, REFUSED, Work

SEARCHING = RetryPolicy(maximum_attempts=2)  # the whole batch has had its attempts


@workflow.defn(dynamic=True)  # so that each kind, such as Embed or Digest, is a type in the UI
class JobWorkflow(Pipeline):
    @workflow.run
    async def run(self, arguments: Sequence[RawValue]) -> None:
        work = workflow.payload_converter().from_payload(arguments[0].payload, Work)
        async with self.holding(work):
            if failure := await self._do(work, USUAL):
                raise failure

    async def _do(self, work: Work, retry: RetryPolicy) -> ActivityError | None:
        """A batch that fails is halved, until only the tasks at fault have failed."""
        try:
            await attempt(work.kind, work, retry=retry)
        except ActivityError as error:
            middle = len(work.subjects) // 2
            if not middle or failure_type(error) in (PUT_OFF, REFUSED):
                await record_failure(work, error)
                return error
            first = await self._do(replace(work, subjects=work.subjects[:middle]), SEARCHING)
            second = await self._do(replace(work, subjects=work.subjects[middle:]), SEARCHING)
            return first or second
        return None
