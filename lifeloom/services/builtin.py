"""What the services offer by themselves, declared as a feature would."""

from lifeloom.services.feature import Feature
from lifeloom.services.feed import digest, notices
from lifeloom.services.gateway import approvals
from lifeloom.services.hooks import AfterZoneChange
from lifeloom.services.intake import reading, trimming
from lifeloom.services.maintenance import chores
from lifeloom.services.memory import chat_facts, indexing, learning, reviews
from lifeloom.services.memory import tools as memory_tools
from lifeloom.services.memory.erasure import items as erasure
from lifeloom.services.notify import sending
from lifeloom.services.people import listing
from lifeloom.services.people import tools as people_tools
from lifeloom.services.search import embedding
from lifeloom.services.sources import syncing
from lifeloom.services.todos import digest as todo_digest
from lifeloom.services.todos import reminders, timing
from lifeloom.services.todos import tools as todo_tools

FEATURE = Feature(
    tools=[*memory_tools.TOOLS, *todo_tools.TOOLS, *people_tools.TOOLS],
    jobs=[
        reading.READ,
        reading.IMPORT,
        trimming.TRIM,
        embedding.EMBED,
        chat_facts.LEARN,
        indexing.EMBED_MEMORIES,
        learning.RECHECK,
        listing.SETTLE,
        reminders.REMIND,
        digest.REDACT,
        notices.TELL_APPROVAL,
        notices.TELL_CAP,
        sending.DELIVER,
        syncing.SYNC,
        syncing.SYNC_DUE,
        approvals.APPROVAL,
        digest.DIGEST,
        chores.MAINTENANCE,
    ],
    digest=[*todo_digest.SECTIONS, *digest.SECTIONS],
    reviews=reviews.KINDS,
    hooks=[
        *erasure.HOOKS,
        AfterZoneChange(timing.follow_zone),
        AfterZoneChange(sending.follow_zone),
        AfterZoneChange(digest.follow_zone),
    ],
)
