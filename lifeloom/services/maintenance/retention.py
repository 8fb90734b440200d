"""Deletes what is older than the user wants to keep. By default that is nothing."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import ClassVar

from pydantic import Field

from lifeloom.core import clock
from lifeloom.core.accounts import preferences
from lifeloom.core.app import Tx
from lifeloom.core.offers import offered
from lifeloom.services.events import stream
from lifeloom.services.events.models import Event
from lifeloom.services.hooks import BeforeExpiry

BATCH = 200
EXAMPLES = 5
# The user's own words stand behind their memories, so they stay. So does whatever is pinned, is
# cited by a pinned note, is the source of an open to-do, or is a series that still runs.
_OLD_EVENTS = """
    FROM events e WHERE occurred_at < %s AND NOT pinned AND NOT own_words
    AND NOT EXISTS (SELECT FROM note_sources s JOIN notes n ON n.id = s.note_id
                    WHERE s.event_id = e.id AND n.pinned)
    AND NOT EXISTS (SELECT FROM todos WHERE event_id = e.id AND done_at IS NULL
                    AND state = 'accepted')
    AND NOT EXISTS (SELECT FROM appointments WHERE event_id = e.id AND ends_at > now())
"""
_OLD_NOTES = "FROM notes WHERE updated_at < %s AND NOT pinned AND NOT dismissed"


class Retention(preferences.Preferences):
    group: ClassVar[str] = "retention"

    keep_days: int | None = Field(default=None, ge=1, le=36_500)


@dataclass(frozen=True)
class Preview:
    before: datetime
    events: int
    file_bytes: int
    memories: int  # that rest only on those events
    notes: int
    newest: list[str]  # titles of the latest events that would go


def preview(tx: Tx, keep_days: int) -> Preview:
    before = clock.now() - timedelta(days=keep_days)
    counts = tx.sql(
        f"""
        WITH old AS MATERIALIZED (SELECT id, upload_id {_OLD_EVENTS})
        SELECT (SELECT count(*) FROM old),
               (SELECT coalesce(sum(size), 0) FROM uploads WHERE id IN (SELECT upload_id FROM old)),
               (SELECT count(*) FROM (SELECT FROM memory_evidence LEFT JOIN old ON old.id = event_id
                                      GROUP BY memory_id HAVING every(old.id IS NOT NULL)) m),
               (SELECT count(*) FROM notes WHERE id IN (SELECT id {_OLD_NOTES}) OR (
                    category <> 'digest' AND NOT dismissed AND id IN (
                        SELECT note_id FROM note_sources JOIN old ON old.id = event_id)))
        """,
        before,
        before,
    ).one()
    latest = tx.sql(f"SELECT id {_OLD_EVENTS} ORDER BY occurred_at DESC LIMIT %s", before, EXAMPLES)
    events = [tx.need(Event, event_id) for event_id in latest.scalars().all()]
    events_count, size, memories, notes = counts
    return Preview(
        before, events_count, int(size), memories, notes, [e.title or e.text[:80] for e in events]
    )


def apply_some(tx: Tx) -> bool:
    """Delete one batch, and say whether there may be more."""
    if (keep_days := preferences.load(tx, Retention).keep_days) is None:
        return False
    before = clock.now() - timedelta(days=keep_days)
    query = f"SELECT id {_OLD_EVENTS} ORDER BY occurred_at LIMIT %s"
    old = tx.sql(query, before, BATCH).scalars().all()
    for hook in offered(BeforeExpiry):
        hook.run(tx, old)
    stream.discard(tx, old)
    gone = tx.sql(f"DELETE FROM notes WHERE id IN (SELECT id {_OLD_NOTES} LIMIT %s)", before, BATCH)
    return bool(old or gone.rowcount)
