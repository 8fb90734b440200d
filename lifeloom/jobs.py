"""Every kind of background task."""

from lifeloom.core.tasks import Job

_ALL: list[Job] = []
JOBS = {job.kind: job for job in _ALL}
