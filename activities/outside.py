"""The steps that fetch from a source, and those that deliver a push."""

from activities.steps import Steps, Work, step
from lifeloom.services.notify import sending
from lifeloom.services.sources import syncing


class SyncSteps(Steps):
    @step
    def request_due_syncs(self, work: Work) -> list[str]:
        return self.perform(work)

    @step
    def reread_items(self, work: Work) -> None:
        with self.attempt(work) as tasks:
            for task in tasks:
                syncing.reread(self.app, task)

    @step
    def fetch_source(self, work: Work) -> list[str]:
        return self.perform(work)


class DeliverySteps(Steps):
    @step
    def send_push(self, work: Work) -> list[str]:
        return self.perform(work)

    @step
    def give_up_push(self, work: Work) -> list[str]:
        return self.perform(work, sending.give_up)
