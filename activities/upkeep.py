"""Activities that keep the installation in order."""

from temporalio import activity

from activities.guard import heartbeating, private_failures
from lifeloom.accounts.users import all_user_ids
from lifeloom.core import backlog, tasks
from lifeloom.core.app import App
from lifeloom.events.orphans import delete_orphaned_files


class UpkeepActivities:
    def __init__(self, app: App) -> None:
        self._app = app

    @activity.defn
    def wake_unfinished(self) -> None:
        with private_failures():
            for user_id, kind in backlog.open_queues(self._app, only_due=True):
                with self._app.transaction(user_id) as tx:
                    tasks.wake(tx, kind)

    @activity.defn(no_thread_cancel_exception=True)
    def tidy_files(self) -> None:
        with heartbeating():
            for user_id in all_user_ids(self._app):
                delete_orphaned_files(self._app, user_id)
