"""The steps of an upload and of an import."""

from activities.steps import Steps, Work, step, workflow_id
from lifeloom.core import outbox
from lifeloom.services.intake import reading


class UploadSteps(Steps):
    @step
    def read_upload(self, work: Work) -> list[str]:
        return self.perform(work)

    @step
    def analyse_image(self, work: Work) -> list[str]:
        return self.perform(work)

    @step
    def import_batch(self, work: Work) -> bool:
        """Whether there is more."""
        with self.attempt(work) as tasks:
            if tasks and not reading.read_some(self.app, tasks):
                return True
            with self.app.transaction(work.user_id) as tx:
                outbox.release(tx, workflow_id())
        return False
