"""Every kind of background task."""

from lifeloom.captures.analysis import ANALYSE
from lifeloom.captures.uploads import READ
from lifeloom.core.tasks import Job
from lifeloom.memory.from_chat import LEARN
from lifeloom.memory.indexing import EMBED_MEMORIES
from lifeloom.memory.recheck import RECHECK
from lifeloom.search.embedding import EMBED

_ALL: list[Job] = [
    READ,
    ANALYSE,
    EMBED,
    LEARN,
    EMBED_MEMORIES,
    RECHECK,
]
JOBS = {job.kind: job for job in _ALL}
