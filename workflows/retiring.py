"""Removes what Temporal holds for accounts that are gone, and what no worker would go on with."""

import asyncio
import re

from temporalio.client import Client

from lifeloom.core.accounts.users import all_user_ids
from lifeloom.core.app import App
from lifeloom.core.jobs import jobs
from workflows.policies import TASK_QUEUE
from workflows.schedules import delete_schedule, schedule_name, unless_gone

USER = "user"  # the memo of a workflow whose id does not name its user
_USERS_ID = re.compile(r"-user-(\d+)")
_OPEN = f"TaskQueue = '{TASK_QUEUE}' AND ExecutionStatus = 'Running'"
_ABANDONED = "TaskQueue = 'lifeloom' AND ExecutionStatus = 'Running'"  # by release 0.1.0


async def retire(app: App, client: Client, gone: int | None = None) -> None:
    """Temporal's lists lag behind, so a user who has just `gone` is also removed by name."""
    async for each in client.list_workflows(_ABANDONED):
        await _end(client, each.id, "its work is started again", each.run_id)
    kinds = [job.kind for job in jobs().values() if job.timing]
    schedules = {
        each.id: int(found[1])
        async for each in await client.list_schedules()
        if (found := _USERS_ID.search(each.id))
        and each.id in (schedule_name(run, int(found[1])) for run in kinds)
    }
    if gone:
        schedules |= {schedule_name(run, gone): gone for run in kinds}
    workflows = {}
    async for each in client.list_workflows(_OPEN):
        found = _USERS_ID.search(each.id)
        if user_id := int(found[1]) if found else await each.memo_value(USER, None):
            workflows[each.id] = user_id
    present = set(await asyncio.to_thread(all_user_ids, app))  # last, so that it has any newcomer
    for name, user_id in schedules.items():
        if user_id not in present:
            await delete_schedule(client, name)
    for name, user_id in workflows.items():
        if user_id not in present:
            await _end(client, name, "the account was deleted")


async def _end(client: Client, workflow_id: str, reason: str, run_id: str | None = None) -> None:
    with unless_gone():
        await client.get_workflow_handle(workflow_id, run_id=run_id).terminate(reason=reason)
