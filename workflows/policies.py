"""Task queues, timeouts and retries that workflows share."""

from datetime import timedelta

from temporalio.common import RetryPolicy

TASK_QUEUE = "lifeloom-work"
# It has places of its own in each worker, for short steps that someone waits for.
URGENT_QUEUE = "lifeloom-urgent"
BRIEF = timedelta(minutes=1)
LONG = timedelta(hours=6)
HEARTBEAT = timedelta(seconds=15)
# For a fault of ours, or a worker that died. A user's error is final; an outage is waited out.
USUAL = RetryPolicy(maximum_attempts=5)
# For a step that fails only when the machine does.
PATIENT = RetryPolicy(maximum_interval=timedelta(seconds=15))
