"""Every kind of background task."""

from lifeloom.captures.analysis import ANALYSE
from lifeloom.captures.uploads import READ
from lifeloom.core.tasks import Job
from lifeloom.search.embedding import EMBED

_ALL: list[Job] = [
    READ,
    ANALYSE,
    EMBED,
]
JOBS = {job.kind: job for job in _ALL}
