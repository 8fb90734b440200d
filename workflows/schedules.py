"""The recurring workflows."""

import contextlib
from datetime import timedelta

from temporalio.client import (
    Client,
    Schedule,
    ScheduleActionStartWorkflow,
    ScheduleAlreadyRunningError,
    ScheduleIntervalSpec,
    SchedulePolicy,
    ScheduleSpec,
)

from workflows.policies import TASK_QUEUE

INTERVALS = {"Sweep": timedelta(minutes=5), "Tidy": timedelta(hours=6)}


async def ensure_schedules(client: Client) -> bool:
    """Create the schedules that are missing, and say whether any was."""
    created = False
    for name, interval in INTERVALS.items():
        schedule = Schedule(
            action=ScheduleActionStartWorkflow(name, id=name.lower(), task_queue=TASK_QUEUE),
            spec=ScheduleSpec(intervals=[ScheduleIntervalSpec(interval)]),
            # Runs missed during downtime collapse into one; the default would replay a year.
            policy=SchedulePolicy(catchup_window=interval),
        )
        with contextlib.suppress(ScheduleAlreadyRunningError):
            await client.create_schedule(name.lower(), schedule)
            created = True
    return created
