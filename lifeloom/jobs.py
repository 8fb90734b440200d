"""Every kind of background task."""

from lifeloom.captures.analysis import ANALYSE
from lifeloom.captures.uploads import READ
from lifeloom.core.tasks import Job
from lifeloom.insights.digest import REDACT
from lifeloom.insights.found_dates import FIND_DATES
from lifeloom.insights.notices import TELL_APPROVAL, TELL_CAP
from lifeloom.insights.reasoning import SETTLED
from lifeloom.insights.reminders import REMIND
from lifeloom.memory.from_chat import LEARN
from lifeloom.memory.indexing import EMBED_MEMORIES
from lifeloom.memory.recheck import RECHECK
from lifeloom.push.sending import DELIVER
from lifeloom.search.embedding import EMBED

_ALL: list[Job] = [
    READ,
    ANALYSE,
    EMBED,
    LEARN,
    EMBED_MEMORIES,
    RECHECK,
    FIND_DATES,
    SETTLED,
    REMIND,
    REDACT,
    TELL_APPROVAL,
    TELL_CAP,
    DELIVER,
]
JOBS = {job.kind: job for job in _ALL}
