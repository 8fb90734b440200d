"""Appointments know who mailed them and the user's edits. Own ones reach short months."""

from email.utils import parseaddr

from alembic import op

from lifeloom.core.migrations.rewriting import StoredUser, each_user

revision = "0022"
down_revision = "0021"

_COLUMNS = """
    ALTER TABLE uploads ADD sender bytea;
    ALTER TABLE appointments
        ADD sender bytea,
        ADD standing text NOT NULL DEFAULT 'applied',
        ADD edits bytea;
    CREATE TRIGGER drop_reviews AFTER DELETE ON appointments
    FOR EACH ROW EXECUTE FUNCTION drop_reviews()
"""
_MAILED = """
    SELECT DISTINCT ON (u.id) u.id, mail.author FROM uploads u
    JOIN upload_links l ON l.upload_id = u.id AND l.role = 'attachment'
    JOIN events mail ON mail.id = l.event_id
    WHERE u.user_id = %s AND u.is_attachment
    AND u.media_type IN ('text/calendar', 'application/zip')
    ORDER BY u.id, mail.id
"""
_SENDERS = """
    UPDATE appointments a SET sender = u.sender FROM events e JOIN uploads u ON u.id = e.upload_id
    WHERE a.user_id = %s AND e.id = a.event_id AND u.sender IS NOT NULL
"""
# This judges what was mailed, and words every time in the zone that the user has now.
_RESTATE = """
    SELECT enqueue(user_id, 'restate_appointments', array_agg(event_id), now())
    FROM appointments WHERE user_id = %s GROUP BY user_id
"""


def upgrade() -> None:
    op.execute(_COLUMNS)
    for user in each_user():
        run = user.connection.execute
        for upload_id, author in run(_MAILED, [user.id]).fetchall():
            written = user.open_text(author) if author else ""
            sender = user.seal_text(parseaddr(written.rpartition(" ")[2])[1].lower())
            run("UPDATE uploads SET sender = %s WHERE id = %s", [sender, upload_id])
        run(_SENDERS, [user.id])
        _reach_short_months(user)
        run(_RESTATE, [user.id])


def _reach_short_months(user: StoredUser) -> None:
    run = user.connection.execute
    own = "SELECT id, parts FROM appointments WHERE user_id = %s AND form IS NOT NULL"
    for row_id, sealed in run(own, [user.id]).fetchall():
        parts = user.open_json(sealed)
        for rule in parts[0].get("rules", []):
            if (day := max(rule.get("days", {}).get("month_days", [0]))) > 28:
                rule["days"]["month_days"], rule["positions"] = list(range(28, day + 1)), [-1]
                run(
                    "UPDATE appointments SET parts = %s WHERE id = %s",
                    [user.seal_json(parts), row_id],
                )
