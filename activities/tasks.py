"""Steps that any workflow may take, and one for each job that a feature declares."""

from collections.abc import Callable

from temporalio import activity

from activities.steps import Steps, Work, private_failures, step, workflow_id
from lifeloom.core import clock, failures, outbox
from lifeloom.core.app import App
from lifeloom.core.jobs import jobs


class TaskSteps(Steps):
    @step
    def seconds_until_due(self, work: Work) -> float | None:
        """None once it is due, or gone."""
        with private_failures(), self.app.transaction(work.user_id) as tx:
            tasks = outbox.held(tx, workflow_id(), work.kind)
        seconds = (tasks[0].due_at - clock.now()).total_seconds() if tasks else 0
        return seconds if seconds > 0 else None

    @step
    def remind(self, work: Work) -> list[str]:
        return self.perform(work)

    @step
    def record_failure(self, work: Work, killed_worker: bool) -> None:
        with private_failures(), self.app.transaction(work.user_id) as tx:
            tasks = outbox.held(tx, workflow_id(), work.kind, work.subjects)
            failures.record(tx, tasks, killed_worker=killed_worker)

    @step
    def return_to_outbox(self, work: Work) -> None:
        with private_failures(), self.app.transaction(work.user_id) as tx:
            outbox.release(tx, workflow_id())


def declared_steps(app: App) -> list[Callable[[Work], list[str]]]:
    """Each is named after its kind of task."""

    def named(kind: str) -> Callable[[Work], list[str]]:
        @activity.defn(name=kind, no_thread_cancel_exception=True)
        def perform(work: Work) -> list[str]:
            return Steps(app).perform(work)

        return perform

    return [named(job.kind) for job in jobs().values() if job.run and not job.workflow]
