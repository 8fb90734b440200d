"""The Temporal worker."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from typing import Any

from temporalio.client import Client
from temporalio.worker import PollerBehaviorSimpleMaximum, Worker

from activities.approvals import ApprovalActivities
from activities.backlog import BacklogActivities
from activities.guard import HEARTBEAT_SECONDS
from activities.runs import RunActivities
from activities.upkeep import UpkeepActivities
from infra.layout import WORKER_READY
from infra.temporal_client import connect_temporal
from lifeloom.core.app import App
from lifeloom.core.database import keep_pool_small
from workflows.approval import ApprovalWorkflow
from workflows.backlog import BacklogWorkflow
from workflows.dispatch import Dispatcher
from workflows.policies import TASK_QUEUE
from workflows.runs import (
    DigestWorkflow,
    MaintenanceWorkflow,
    ReasoningWorkflow,
    SyncWorkflow,
    WeeklyWorkflow,
)
from workflows.upkeep import SweepWorkflow

ACTIVITY_SLOTS = 24
LOCAL_ACTIVITY_SLOTS = 4
WORKFLOWS = [
    ApprovalWorkflow,
    BacklogWorkflow,
    DigestWorkflow,
    MaintenanceWorkflow,
    ReasoningWorkflow,
    SweepWorkflow,
    SyncWorkflow,
    WeeklyWorkflow,
]
ACTIVITIES = [ApprovalActivities, BacklogActivities, RunActivities, UpkeepActivities]


def _activities_of(group: object) -> list[Any]:
    """Every public method of a class of activities is one."""
    return [getattr(group, name) for name in vars(type(group)) if not name.startswith("_")]


def build_worker(app: App, client: Client) -> Worker:
    return Worker(
        client,
        task_queue=TASK_QUEUE,
        workflows=WORKFLOWS,
        activities=[method for group in ACTIVITIES for method in _activities_of(group(app))],
        activity_executor=ThreadPoolExecutor(ACTIVITY_SLOTS + LOCAL_ACTIVITY_SLOTS),
        max_concurrent_activities=ACTIVITY_SLOTS,
        max_concurrent_local_activities=LOCAL_ACTIVITY_SLOTS,
        max_heartbeat_throttle_interval=timedelta(seconds=HEARTBEAT_SECONDS),
        sticky_queue_schedule_to_start_timeout=timedelta(seconds=3),
        workflow_task_poller_behavior=PollerBehaviorSimpleMaximum(4),
        activity_task_poller_behavior=PollerBehaviorSimpleMaximum(2),
    )


async def run_worker(app: App, temporal_address: str) -> None:
    client = await connect_temporal(app.settings, temporal_address)
    worker = build_worker(app, client)
    print(WORKER_READY, flush=True)
    await asyncio.gather(worker.run(), Dispatcher(app, client).run(), keep_pool_small(app.engine))
