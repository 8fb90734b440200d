"""Timeouts and retries that workflows share."""

from datetime import timedelta

from temporalio.common import RetryPolicy

TASK_QUEUE = "lifeloom"
QUICK = timedelta(minutes=1)
LONG = timedelta(hours=6)
HEARTBEAT = timedelta(seconds=15)
# An activity fails only when the machine does, so it is retried until the machine is back.
PATIENT = RetryPolicy(maximum_interval=timedelta(seconds=15))
