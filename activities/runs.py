"""The steps of hourly reasoning and of daily maintenance."""

from uuid import UUID

from activities.steps import Steps, Work, heartbeating, step
from lifeloom.features.insights import reasoning
from lifeloom.services.maintenance import chores


class ReasoningSteps(Steps):
    @step
    def select_events(self, work: Work) -> list[list[UUID]]:
        with self.attempt(work), self.app.transaction(work.user_id) as tx:
            return reasoning.select_batches(tx)

    @step
    def think_about_batch(self, work: Work, event_ids: list[UUID]) -> None:
        with self.attempt(work):
            reasoning.think(self.app, work.user_id, event_ids)

    @step
    def publish_notes(self, work: Work) -> list[str]:
        return self.perform(work)

    @step
    def publish_notes_so_far(self, work: Work) -> None:
        with heartbeating():
            reasoning.publish(self.app, work.user_id)


class MaintenanceSteps(Steps):
    @step
    def expire(self, work: Work) -> None:
        with self.attempt(work):
            chores.expire(self.app, work.user_id)

    @step
    def prune(self, work: Work) -> None:
        with self.attempt(work):
            chores.prune(self.app, work.user_id)

    @step
    def apply_retention(self, work: Work) -> None:
        with self.attempt(work):
            chores.apply_retention(self.app, work.user_id)

    @step
    def consolidate_memories(self, work: Work) -> list[str]:
        return self.perform(work)
