"""A profile's milestones, stories and achievements, newest first."""

from dataclasses import dataclass
from datetime import date
from typing import Any, Literal
from uuid import UUID

from sqlmodel import col, select

from lifeloom.core.accounts import users
from lifeloom.core.accounts.users import localise, zone_of
from lifeloom.core.app import Tx
from lifeloom.core.paging import Page, Paging, bad_cursor
from lifeloom.core.rows import by_id
from lifeloom.features.stories import achievements, prompt
from lifeloom.features.stories.models import Achievement, Story
from lifeloom.services.events.models import Event
from lifeloom.services.memory.models import Memory, Profile

NOTABLE = 0.7  # importance
# The user's notable events: an important, lasting fact that has a date or replaced another (a new
# job, a move), and whatever they pinned. Statements are pinned by their import.
_ENTRIES = """
    WITH given (profile, is_self, zone) AS (VALUES (%s::uuid, %s, %s::text))
    SELECT * FROM (
        SELECT day, id, 'stories' AS source
        FROM stories, given WHERE profile_id = profile
        UNION ALL SELECT day, id, 'achievements'
        FROM achievements, given WHERE profile_id = profile
        UNION ALL SELECT * FROM unnest(%s::date[], %s::uuid[], %s::text[])
        UNION ALL SELECT (stated_at AT TIME ZONE zone)::date, id, 'memories'
        FROM memories, given WHERE is_self AND profile_id IS NULL AND concerns IS NULL
        AND (kind = 'milestone' OR (confirmed AND importance >= %s AND expires_at IS NULL
            AND id IN (SELECT superseded_by FROM memories)))
        UNION ALL SELECT (occurred_at AT TIME ZONE zone)::date, id, 'events'
        FROM events, given WHERE is_self AND pinned
        AND kind NOT IN ('story', 'profile_note', 'statement')
    ) entries WHERE (day, id) < (%s, %s) ORDER BY day DESC, id DESC LIMIT %s
"""


@dataclass(frozen=True)
class Entry:
    id: UUID
    date: date
    type: Literal["milestone", "story", "achievement"]
    title: str
    description: str
    url: str | None  # its page in the console
    badge: str | None = None


def timeline(tx: Tx, profile_id: UUID, paging: Paging) -> Page[Entry]:
    profile = tx.need(Profile, profile_id)
    dated = _with_sealed_dates(tx, profile)
    found = tx.sql(
        _ENTRIES,
        *(profile.id, profile.is_self, zone_of(tx).key),
        *([each[n] for each in dated] for n in range(3)),
        NOTABLE,
        *(*_position(paging.cursor), paging.limit + 1),
    ).all()
    shown, rows = found[: paging.limit], dict[UUID, Any]()
    for table in Story, Achievement, Memory, Event, Profile:
        ids = [each.id for each in shown if each.source == table.__tablename__]
        rows |= by_id(tx, table, ids)
    entries = [_entry(tx, each.day, rows[each.id]) for each in shown if each.id in rows]
    more = len(found) > paging.limit
    return Page(entries, f"{shown[-1].day}_{shown[-1].id.hex}" if more else None)


def _with_sealed_dates(tx: Tx, profile: Profile) -> list[tuple[date, UUID, str]]:
    """The birth, and the memories that have a date. SQL cannot read either."""
    is_milestone = col(Memory.kind) == "milestone"
    wanted = (col(Memory.profile_id) == profile.id) & is_milestone
    if profile.is_self:
        is_notable = col(Memory.confirmed) & (col(Memory.importance) >= NOTABLE)
        is_lasting = col(Memory.expires_at).is_(None)
        wanted |= col(Memory.profile_id).is_(None) & (is_milestone | is_notable & is_lasting)
    query, today = select(col(Memory.concerns), Memory.id, Memory.kind), users.today(tx)
    dated = [
        (day, memory_id, "memories")
        for day, memory_id, kind in tx.exec(query.where(wanted, col(Memory.concerns).is_not(None)))
        if day and (kind == "milestone" or day <= today)
    ]
    return dated + ([(profile.birth_date, profile.id, "profiles")] if profile.birth_date else [])


def _position(cursor: str | None) -> tuple[date, UUID]:
    if not cursor:
        return date.max, UUID(int=0)
    try:
        day, row_id = cursor.split("_")
        return date.fromisoformat(day), UUID(row_id)
    except ValueError:
        raise bad_cursor() from None


def _entry(tx: Tx, day: date, row: Story | Achievement | Memory | Event | Profile) -> Entry:
    match row:
        case Story():
            opening = prompt.cut(" ".join(row.text.split()), 140)
            return Entry(row.id, day, "story", row.title, opening, f"/stories/{row.id}")
        case Achievement():
            badge, url = achievements.view(tx, row), f"/stories/{row.story_id}"
            return Entry(
                row.id, day, "achievement", badge.name, badge.description, url, badge.badge
            )
        case Memory():
            return Entry(row.id, day, "milestone", row.content, "", f"/memory/{row.id}")
        case Event():
            title = row.title or prompt.cut(row.text, 80)
            return Entry(row.id, day, "milestone", title, row.summary, f"/events/{row.id}")
        case Profile():
            title = localise(tx, "Born")
            return Entry(row.id, day, "milestone", title, "", None)
