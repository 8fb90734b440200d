"""Activities that keep the installation in order."""

from temporalio import activity

from activities.guard import private_failures
from lifeloom import runs
from lifeloom.accounts.users import all_user_ids
from lifeloom.core import backlog, tasks
from lifeloom.core.app import App


class UpkeepActivities:
    def __init__(self, app: App) -> None:
        self._app = app

    @activity.defn
    def wake_unfinished(self) -> None:
        with private_failures():
            for user_id, kind in backlog.open_queues(self._app, only_due=True):
                with self._app.transaction(user_id) as tx:
                    tasks.wake(tx, kind)
            for user_id in all_user_ids(self._app):
                with self._app.transaction(user_id) as tx:
                    runs.catch_up(tx)
