"""Activities that keep the installation in order."""

from temporalio import activity

from activities.guard import private_failures
from lifeloom import runs
from lifeloom.core import backlog, outbox
from lifeloom.core.accounts.users import all_user_ids
from lifeloom.core.app import App

USERS_A_STEP = 200  # so that a step ends well within its timeout, however many users there are


class UpkeepActivities:
    def __init__(self, app: App) -> None:
        self._app = app

    @activity.defn
    def wake_unfinished(self, after: int) -> int | None:
        """For the next users after that id. Returns the last of them if there are more."""
        with private_failures():
            left = sorted(each for each in all_user_ids(self._app) if each > after)
            kinds: dict[int, list[str]] = {user_id: [] for user_id in left[:USERS_A_STEP]}
            for user_id, kind in backlog.open_queues(self._app, only_due=True):
                kinds.get(user_id, []).append(kind)
            for user_id, waiting in kinds.items():
                with self._app.transaction(user_id) as tx:
                    for kind in waiting:
                        outbox.wake(tx, kind)
                    runs.catch_up(tx)
        return max(kinds) if len(left) > USERS_A_STEP else None
