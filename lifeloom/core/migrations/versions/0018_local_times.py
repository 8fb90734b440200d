"""Days and local times are stored as such, so that a change of zone does not move them."""

from alembic import op

from lifeloom.core.migrations.rewriting import each_user

revision = "0018"
down_revision = "0017"

_COLUMNS = """
    ALTER TABLE users ADD derived_zone text NOT NULL DEFAULT 'UTC';
    ALTER TABLE events ADD occurred_local timestamp;
    CREATE INDEX ON events (user_id, occurred_local) WHERE occurred_local IS NOT NULL;
    ALTER TABLE todos
        ADD due_local timestamp,
        ADD first_due_local timestamp,
        ADD reminds_for timestamp,
        ADD ticked_local timestamp,
        ADD ticked_at timestamptz
"""
_REWRITES = [
    "UPDATE users SET derived_zone = %(zone)s WHERE id = %(user)s",
    # A day was stored as its midnight. These kinds have a clock of their own.
    """
    UPDATE events SET occurred_local = occurred_at AT TIME ZONE %(zone)s
    WHERE user_id = %(user)s AND (occurred_at AT TIME ZONE %(zone)s)::time = '00:00'
    AND kind NOT IN ('appointment', 'mail', 'chat')
    """,
    """
    UPDATE todos SET due_local = due_at AT TIME ZONE %(zone)s,
        first_due_local = first_due_at AT TIME ZONE %(zone)s
    WHERE user_id = %(user)s
    """,
    # Any other time of a reminder is the end of a snooze.
    """
    UPDATE todos SET reminds_for = CASE
        WHEN due_local::time = '00:00' THEN CASE
            WHEN (remind_at AT TIME ZONE %(zone)s)::time = '09:00'
            AND (repeat IS NOT NULL OR (remind_at AT TIME ZONE %(zone)s)::date = due_local::date)
            THEN date_trunc('day', remind_at AT TIME ZONE %(zone)s) END
        WHEN remind_at = due_at OR (event_id IS NOT NULL AND remind_at + '1 hour' = due_at)
        THEN due_local
        WHEN repeat IS NOT NULL AND (remind_at AT TIME ZONE %(zone)s)::time = first_due_local::time
        THEN remind_at AT TIME ZONE %(zone)s END
    WHERE user_id = %(user)s
    """,
]


def upgrade() -> None:
    op.execute(_COLUMNS)
    for user in each_user():
        for statement in _REWRITES:
            user.connection.execute(statement, {"zone": user.zone.key, "user": user.id})
    op.execute("ALTER TABLE todos DROP first_due_at")
