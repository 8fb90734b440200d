"""The Temporal worker."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from typing import Any

from temporalio.client import Client
from temporalio.worker import PollerBehaviorSimpleMaximum, Worker
from temporalio.worker.workflow_sandbox import SandboxedWorkflowRunner, SandboxRestrictions

from activities.approvals import ApprovalSteps
from activities.chats import ChatSteps
from activities.outside import DeliverySteps, SyncSteps
from activities.runs import MaintenanceSteps, ReasoningSteps
from activities.steps import HEARTBEAT_SECONDS
from activities.sweep import SweepSteps
from activities.tasks import TaskSteps, declared_steps
from activities.uploads import UploadSteps
from infra.layout import WORKER_READY
from infra.temporal_client import connect_temporal
from lifeloom.core.app import App
from lifeloom.core.database import keep_pool_small
from workflows.approval import ApprovalWorkflow
from workflows.delivery import DeliveryWorkflow
from workflows.dispatch import Dispatcher
from workflows.job import JobWorkflow
from workflows.maintenance import MaintenanceWorkflow
from workflows.policies import TASK_QUEUE, URGENT_QUEUE
from workflows.reasoning import ReasoningWorkflow
from workflows.reminder import ReminderWorkflow
from workflows.sweep import SweepWorkflow
from workflows.sync import SyncDueWorkflow, SyncWorkflow
from workflows.upload import ImportWorkflow, UploadWorkflow

SLOTS = 24
URGENT_SLOTS = 6
LOCAL_SLOTS = 4
CACHED_WORKFLOWS = 300  # a reminder that sleeps for weeks need not stay in memory
WORKFLOWS = [
    ApprovalWorkflow,
    DeliveryWorkflow,
    ImportWorkflow,
    JobWorkflow,
    MaintenanceWorkflow,
    ReasoningWorkflow,
    ReminderWorkflow,
    SweepWorkflow,
    SyncDueWorkflow,
    SyncWorkflow,
    UploadWorkflow,
]
STEPS = [
    ApprovalSteps,
    ChatSteps,
    DeliverySteps,
    MaintenanceSteps,
    ReasoningSteps,
    SweepSteps,
    SyncSteps,
    TaskSteps,
    UploadSteps,
]
# The workflows keep no state in their modules, so each run need not import them anew.
_SANDBOX = SandboxRestrictions.default.with_passthrough_modules("workflows")


def activities_of(app: App) -> list[Any]:
    """Every public method of a group of steps is one."""
    written = [
        getattr(group(app), name) for group in STEPS for name in vars(group) if name[0] != "_"
    ]
    return [*written, *declared_steps(app)]


def build_workers(app: App, client: Client) -> list[Worker]:
    shared: dict[str, Any] = {
        "activities": activities_of(app),
        "activity_executor": ThreadPoolExecutor(SLOTS + URGENT_SLOTS + LOCAL_SLOTS),
        "max_heartbeat_throttle_interval": timedelta(seconds=HEARTBEAT_SECONDS),
        "activity_task_poller_behavior": PollerBehaviorSimpleMaximum(2),
    }
    usual = Worker(
        client,
        task_queue=TASK_QUEUE,
        workflows=WORKFLOWS,
        workflow_runner=SandboxedWorkflowRunner(restrictions=_SANDBOX),
        max_cached_workflows=CACHED_WORKFLOWS,
        disable_eager_activity_execution=True,  # which would pass more urgent steps in the queue
        max_concurrent_activities=SLOTS,
        max_concurrent_local_activities=LOCAL_SLOTS,
        sticky_queue_schedule_to_start_timeout=timedelta(seconds=3),
        workflow_task_poller_behavior=PollerBehaviorSimpleMaximum(4),
        **shared,
    )
    urgent = Worker(
        client, task_queue=URGENT_QUEUE, max_concurrent_activities=URGENT_SLOTS, **shared
    )
    return [usual, urgent]


async def run_worker(app: App, temporal_address: str) -> None:
    client = await connect_temporal(app.settings, temporal_address)
    running = [worker.run() for worker in build_workers(app, client)]
    print(WORKER_READY, flush=True)
    await asyncio.gather(*running, Dispatcher(app, client).run(), keep_pool_small(app.engine))
