"""The steps that start whatever is unfinished and not running."""

import asyncio

from temporalio import activity
from temporalio.client import Client, WorkflowExecutionStatus
from temporalio.service import RPCError, RPCStatusCode

from activities.steps import Steps, private_failures, step
from lifeloom.core import outbox, runs
from lifeloom.core.accounts.users import all_user_ids
from lifeloom.core.app import SYSTEM

USERS_A_STEP = 200  # so that a step ends well within its timeout, however many users there are
STARTING_SECONDS = 1  # between a task getting its workflow's id and that workflow's start


class SweepSteps(Steps):
    @activity.defn
    async def release_lost_tasks(self) -> None:
        """Those whose workflow is gone, as after the loss of Temporal's state."""
        with private_failures():
            client = activity.client()
            holders = await asyncio.to_thread(self._holders)
            async for running in client.list_workflows("ExecutionStatus = 'Running'"):
                holders.pop(running.id, None)
                activity.heartbeat()
            if holders:
                await asyncio.sleep(STARTING_SECONDS)
            for workflow_id, user_id in holders.items():
                if not await _is_running(client, workflow_id):  # the list lags behind
                    await asyncio.to_thread(self._release, user_id, workflow_id)
                activity.heartbeat()

    @step
    def wake_users(self, after: int) -> int | None:
        """For the next users after that id. Returns the last of them if there are more."""
        with private_failures():
            left = sorted(each for each in all_user_ids(self.app) if each > after)
            for user_id in left[:USERS_A_STEP]:
                with self.app.transaction(user_id) as tx:
                    runs.catch_up(tx)
                    outbox.wake_overdue(tx)
        return left[USERS_A_STEP - 1] if len(left) > USERS_A_STEP else None

    def _holders(self) -> dict[str, int]:
        with self.app.transaction(SYSTEM) as system:
            return outbox.holders(system)

    def _release(self, user_id: int, workflow_id: str) -> None:
        with self.app.transaction(user_id) as tx:
            outbox.release(tx, workflow_id)


async def _is_running(client: Client, workflow_id: str) -> bool:
    try:
        described = await client.get_workflow_handle(workflow_id).describe()
    except RPCError as error:
        if error.status != RPCStatusCode.NOT_FOUND:
            raise
        return False
    return described.status == WorkflowExecutionStatus.RUNNING
