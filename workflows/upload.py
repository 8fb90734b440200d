"""`upload-ID`: read → analyse → follow-ups side by side. `import-ID`: a large file, in batches."""

from dataclasses import replace
from datetime import timedelta

from temporalio import workflow
from temporalio.common import RetryPolicy

from workflows.policies import URGENT_QUEUE
from workflows.steps import Pipeline, side_by_side, take

with workflow.unsafe.imports_passed_through():
    from activities.steps import Work
    from activities.uploads import UploadSteps
    from lifeloom.core.outbox import Urgency
    from lifeloom.services.intake.reader import READ_KIND
    from lifeloom.services.pictures.findings import ANALYSE_KIND

# A file may take the worker's memory, and the worker with it: five deaths fail the upload.
READING = RetryPolicy(maximum_attempts=5)
# Each attempt may be paid for.
ANALYSIS = RetryPolicy(initial_interval=timedelta(seconds=2), maximum_attempts=5)


@workflow.defn(name="Upload")
class UploadWorkflow(Pipeline):
    @workflow.run
    async def run(self, work: Work) -> None:
        """Each step returns the kinds of task that are left for this run.

        With no model, or none of the user's places at it free, the analysis stays in the outbox,
        and a later run under the same id begins there.
        """
        async with self.holding(work):
            left = [work.kind]
            if READ_KIND in left:
                queue = URGENT_QUEUE if work.urgency <= Urgency.QUICK else None
                left = await take(UploadSteps.read_upload, work, retry=READING, queue=queue)
            if ANALYSE_KIND in left:
                image = replace(work, kind=ANALYSE_KIND)
                left = await take(UploadSteps.analyse_image, image, retry=ANALYSIS)
            # What features declare for its event: embed, find_dates, find_payments.
            await side_by_side(
                *(take(kind, replace(work, kind=kind, subjects=[])) for kind in left)
            )


@workflow.defn(name="Import")
class ImportWorkflow(Pipeline):
    @workflow.run
    async def run(self, work: Work) -> None:
        async with self.holding(work):
            while await take(UploadSteps.import_batch, work, retry=READING):
                pass
