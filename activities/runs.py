"""The activity behind the recurring runs."""

from dataclasses import dataclass
from uuid import UUID

from temporalio import activity

from activities.guard import heartbeating
from lifeloom import runs
from lifeloom.core.app import App


@dataclass(frozen=True)
class Run:
    user_id: int
    id: UUID | None = None  # of its task; None from a schedule


class RunActivities:
    def __init__(self, app: App) -> None:
        self._app = app

    @activity.defn(no_thread_cancel_exception=True)
    def do_run(self, kind: str, run: Run) -> float | None:
        """Returns the seconds to wait if the run must be repeated."""
        with heartbeating():
            wait = runs.run(self._app, run.user_id, kind, run.id)
        return wait.total_seconds() if wait else None
