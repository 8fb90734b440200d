"""Every kind of background task."""

from lifeloom.captures.analysis import ANALYSE
from lifeloom.captures.uploads import READ
from lifeloom.core.tasks import Job

_ALL: list[Job] = [
    READ,
    ANALYSE,
]
JOBS = {job.kind: job for job in _ALL}
