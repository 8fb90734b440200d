"""The daily clear-up. Each step works in short transactions, so nothing waits long for it."""

import datetime
import time
from collections.abc import Callable
from datetime import timedelta

from lifeloom.core import clock, runs
from lifeloom.core.app import App, Tx
from lifeloom.core.jobs import Job, Timing
from lifeloom.services.chat import conversations
from lifeloom.services.events.orphaned_files import delete_orphaned_files
from lifeloom.services.gateway import audit
from lifeloom.services.intake import trimming
from lifeloom.services.maintenance import retention
from lifeloom.services.memory.impressions import merge_crowded_subjects

KIND = "maintenance"
AT = datetime.time(4, 10)  # after any change of the clocks
BATCH = 500
STALE_SUGGESTION = timedelta(days=30)
PUSH_HISTORY = timedelta(days=90)
PAUSE_SECONDS = 0.02  # between batches, for the user's own writes


def expire(app: App, user_id: int) -> None:
    _in_batches(app, user_id, _expire_memories)
    with app.transaction(user_id) as tx:
        _expire_suggestions(tx)


def prune(app: App, user_id: int) -> None:
    with app.transaction(user_id) as tx:
        _prune_rows(tx)
        audit.erase_deletions(tx)
        conversations.erase_leftovers(tx)
        trimming.queue_owed(tx)
    delete_orphaned_files(app, user_id)


def apply_retention(app: App, user_id: int) -> None:
    _in_batches(app, user_id, retention.apply_some)


def _in_batches(app: App, user_id: int, do_some: Callable[[Tx], bool]) -> None:
    is_unfinished = True
    while is_unfinished:
        with app.transaction(user_id) as tx:
            is_unfinished = do_some(tx)
        time.sleep(PAUSE_SECONDS)


def _expire_memories(tx: Tx) -> bool:
    tx.lock_events()
    expired = "SELECT id FROM memories WHERE expires_at <= %s LIMIT %s"
    return bool(
        tx.sql(f"DELETE FROM memories WHERE id IN ({expired})", clock.now(), BATCH).rowcount
    )


def _expire_suggestions(tx: Tx) -> None:
    """They stay on record. A review item never expires: it waits for its answer."""
    tx.sql(
        "UPDATE approvals SET status = 'expired' WHERE status = 'suggested' AND created_at < %s",
        clock.now() - STALE_SUGGESTION,
    )


def _prune_rows(tx: Tx) -> None:
    now = clock.now()
    for table in conversations.CHECKPOINT_TABLES:
        tx.sql(
            f"DELETE FROM {table} c WHERE NOT EXISTS (SELECT FROM approvals a WHERE "
            "a.message_id = c.message_id AND a.id IN (SELECT subject FROM outbox))"
        )
    tx.sql("DELETE FROM pushes WHERE send_at < %s", now - PUSH_HISTORY)
    tx.sql("DELETE FROM tokens WHERE expires_at < %s", now)


MAINTENANCE = Job(
    KIND,
    runs.finishing(merge_crowded_subjects),
    workflow="maintenance",
    timing=lambda tx: Timing(timedelta(days=1), AT),
)
