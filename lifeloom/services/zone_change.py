"""Follows a change of the user's time zone.

Days and local times are stored as they were given. The instants that order them and drive their
timers are derived, and are worked out again here.
"""

from datetime import time
from zoneinfo import ZoneInfo

from lifeloom.core import outbox
from lifeloom.core.accounts.users import current_user, zone_of
from lifeloom.core.app import Tx
from lifeloom.core.offers import offered
from lifeloom.services.hooks import AfterZoneChange

_EVENTS = """
    WITH moved AS (
        UPDATE events SET occurred_at = moment
        FROM unnest(%s::timestamp[], %s::timestamptz[]) AS new (wall, moment)
        WHERE occurred_local = wall RETURNING id, moment
    ), indexed AS (UPDATE passages SET occurred_at = moment FROM moved WHERE event_id = moved.id)
    UPDATE memory_evidence SET stated_at = moment FROM moved WHERE event_id = moved.id
"""
# A memory about a day expires with the last moment of a day.
_MEMORIES = """
    UPDATE memories SET expires_at = expires_at AT TIME ZONE %s AT TIME ZONE %s
    WHERE (expires_at AT TIME ZONE %s)::time = %s
"""


def set_zone(tx: Tx, zone: ZoneInfo) -> None:
    tx.lock_events()
    current_user(tx).timezone = zone.key
    follow(tx)
    outbox.settings_changed(tx)


def follow(tx: Tx) -> None:
    """Also run at each start, since the zone may come from the environment or the machine."""
    user = current_user(tx)
    if user.derived_zone == zone_of(tx).key:
        return
    tx.lock_events()
    tx.flush()
    tx.refresh(user)  # another process may have been first
    old, new = ZoneInfo(user.derived_zone), zone_of(tx)
    user.derived_zone = new.key
    query = "SELECT DISTINCT occurred_local FROM events WHERE occurred_local IS NOT NULL"
    walls = tx.sql(query).scalars().all()
    tx.sql(_EVENTS, walls, [wall.replace(tzinfo=new) for wall in walls])
    tx.sql(_MEMORIES, old.key, new.key, old.key, time.max)
    for hook in offered(AfterZoneChange):
        hook.run(tx, old)
