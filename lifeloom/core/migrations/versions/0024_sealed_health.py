"""Health figures, birth dates and the dates and emotions of memories are sealed.

Workouts and log entries keep their zone, uploads their part of a day, and reports follow changes.
"""

import struct
from collections.abc import Callable, Sequence
from datetime import date, datetime, timedelta, timezone
from itertools import batched
from typing import Any
from uuid import UUID

from alembic import op

from lifeloom.core import clock
from lifeloom.core.migrations.rewriting import StoredUser, each_user
from lifeloom.core.migrations.tables import CURRENT_USER, create_rows

revision = "0024"
down_revision = "0023"

_GARMIN, _FIT = 0, 2
_SLOT_SECONDS = 900


def _number(user: StoredUser, value: float) -> bytes:
    return user.keyring.seal(struct.pack(">d", value))


def _text(user: StoredUser, value: str | date) -> bytes:
    return user.seal_text(str(value))


_SEALED: dict[str, dict[str, Callable[[StoredUser, Any], bytes]]] = {
    "health_readings": {"value": _number, "curve": StoredUser.seal_json},
    "health_workouts": dict.fromkeys(
        ("distance_meters", "ascent_meters", "calories", "average_heart_rate", "max_heart_rate"),
        _number,
    ),
    "health_logs": {"kind": _text, "amount": _number},
    "profiles": {"birth_date": _text},
    "memories": {"concerns": _text, "emotion": _text},
}


def upgrade() -> None:
    _add_tables_and_columns()
    for user in each_user():
        _keep_monitoring_parts(user)
        _place_workouts(user)
        _place_logs(user)
        _redate_events(user)
        _revise_notes(user)
        for table, columns in _SEALED.items():
            _seal(user, table, columns)
    for table, columns in _SEALED.items():
        # A change of type writes the table anew, so that no clear value stays in its files.
        changes = (f"ALTER {name} TYPE bytea USING sealed_{name}" for name in columns)
        op.execute(f"ALTER TABLE {table} {', '.join(changes)}")
        op.execute(f"ALTER TABLE {table} {', '.join(f'DROP sealed_{name}' for name in columns)}")
    op.execute(
        """
        ALTER TABLE health_workouts ALTER zone SET NOT NULL;
        ALTER TABLE health_logs
            ALTER zone SET NOT NULL, ALTER day SET NOT NULL, ALTER kind_label SET NOT NULL;
        CREATE INDEX ON health_logs (user_id, day);
        CREATE INDEX ON health_workouts (user_id, day)
        """
    )
    _follow_changes()


def _add_tables_and_columns() -> None:
    create_rows(
        "health_day_parts",
        """
        provider uuid NOT NULL,
        origin smallint NOT NULL,
        upload_id uuid REFERENCES uploads ON DELETE CASCADE,
        event_id uuid NOT NULL REFERENCES events ON DELETE CASCADE,
        day date NOT NULL,
        tally bytea NOT NULL,
        clock bytea NOT NULL,
        is_last boolean NOT NULL,
        UNIQUE (user_id, day, provider)
        """,
    )
    create_rows(
        "health_series",
        "metric text NOT NULL, year integer NOT NULL, days bytea NOT NULL, "
        "UNIQUE (user_id, metric, year)",
    )
    op.execute(
        """
        CREATE INDEX ON health_day_parts (event_id);
        CREATE INDEX ON health_day_parts (upload_id);
        ALTER TABLE health_workouts ADD zone bytea;
        ALTER TABLE health_logs ADD zone bytea, ADD day date, ADD kind_label bigint
        """
    )
    for table, columns in _SEALED.items():
        op.execute(f"ALTER TABLE {table} {', '.join(f'ADD sealed_{c} bytea' for c in columns)}")


def _update(
    user: StoredUser, table: str, types: dict[str, str], rows: Sequence[Sequence[Any]]
) -> None:
    """Each row is an id, and then a value for each of `types`."""
    changes = ", ".join(f"{name} = new.{name}" for name in types)
    arrays = ", ".join(f"%s::{kind}[]" for kind in ("uuid", *types.values()))
    for some in batched(rows, 5000):
        user.connection.execute(
            f"UPDATE {table} old SET {changes} FROM unnest({arrays}) "
            f"AS new (id, {', '.join(types)}) WHERE old.id = new.id",
            [list(column) for column in zip(*some, strict=True)],
        )


def _enqueue(user: StoredUser, kind: str, subjects: Sequence[UUID]) -> None:
    statement = "SELECT enqueue(%s, %s, %s::uuid[], %s)"
    user.connection.execute(statement, [user.id, kind, list(set(subjects)), clock.now()])


def _seal(
    user: StoredUser, table: str, columns: dict[str, Callable[[StoredUser, Any], bytes]]
) -> None:
    names = ", ".join(columns)
    rows = []
    for row_id, *values in user.connection.execute(
        f"SELECT id, {names} FROM {table} WHERE num_nonnulls({names}) > 0"
    ):
        pairs = zip(columns.values(), values, strict=True)
        rows.append([row_id, *(None if each is None else seal(user, each) for seal, each in pairs)])
    _update(user, table, {f"sealed_{name}": "bytea" for name in columns}, rows)
    if rows and table == "health_readings":
        _enqueue(user, "pack_health_series", [UUID(int=user.id)])


def _keep_monitoring_parts(user: StoredUser) -> None:
    """A day's FIT files are joined from their curves, where only the last one used to count."""
    days = user.connection.execute(
        "SELECT provider, upload_id, event_id, day, jsonb_object_agg(metric, value), "
        "jsonb_object_agg(metric, curve) FILTER (WHERE curve IS NOT NULL), "
        "count(*) OVER (PARTITION BY day) FROM health_readings "
        "WHERE origin = %s GROUP BY 1, 2, 3, 4 HAVING count(curve) > 0",
        [_FIT],
    ).fetchall()
    for provider, upload_id, event_id, day, values, curves, _ in days:
        tally = {}
        for name, curve in curves.items():
            means = {slot: mean for slot, mean in enumerate(curve) if mean is not None}
            tally[name] = {
                "slots": [[n, n * _SLOT_SECONDS, n * _SLOT_SECONDS, 1, means[n]] for n in means],
                "low": values.get(f"{name}_min", min(means.values())),
                "high": values.get(f"{name}_max", max(means.values())),
            }
        sealed = user.seal_json(tally), user.seal_text("")
        user.connection.execute(
            "INSERT INTO health_day_parts "
            "VALUES (gen_random_uuid(), %s, now(), %s, %s, %s, %s, %s, %s, %s, true)",
            [user.id, provider, _FIT, upload_id, event_id, day, *sealed],
        )
    _enqueue(user, "describe_health", [event_id for _, _, event_id, *_, files in days if files > 1])


def _zone_of_workout(user: StoredUser, start: datetime, day: date) -> str:
    """Only the day abroad was kept, so it gets the nearest offset that puts it on that day."""
    local = start.astimezone(user.zone)
    if local.date() == day:
        return user.zone.key
    offsets = range(-12, 15) if local.date() < day else range(14, -13, -1)
    moments = (start.astimezone(timezone(timedelta(hours=hours))) for hours in offsets)
    return f"{next((each for each in moments if each.date() == day), local):%z}"


def _place_workouts(user: StoredUser) -> None:
    rows, query = [], "SELECT id, event_id, origin, started_at, day FROM health_workouts"
    for row_id, event_id, origin, start, day in user.connection.execute(query).fetchall():
        rows.append([row_id, user.seal_text(zone := _zone_of_workout(user, start, day))])
        if zone != user.zone.key:
            _enqueue(user, "describe_health", [event_id])
            if origin == _GARMIN:  # its replies have the true offset
                _enqueue(user, "reread_garmin", [UUID(int=user.id)])
    _update(user, "health_workouts", {"zone": "bytea"}, rows)


def _place_logs(user: StoredUser) -> None:
    rows = []
    for row_id, kind, at in user.connection.execute(
        "SELECT id, kind, occurred_at FROM health_logs"
    ):
        digest = user.keyring.digest(f"health log kind:{user.id}", kind)
        label = int.from_bytes(digest[:8], signed=True)
        rows.append([row_id, user.seal_text(user.zone.key), at.astimezone(user.zone).date(), label])
    _update(user, "health_logs", {"zone": "bytea", "day": "date", "kind_label": "bigint"}, rows)


def _redate_events(user: StoredUser) -> None:
    user.connection.execute(
        "UPDATE events SET occurred_local = occurred_at AT TIME ZONE %s WHERE id IN "
        "(SELECT event_id FROM health_workouts UNION SELECT event_id FROM health_logs)",
        [user.zone.key],
    )
    moved = user.connection.execute(  # by an earlier change of zone
        "SELECT DISTINCT event_id FROM health_readings JOIN events ON events.id = event_id "
        "WHERE occurred_local IS DISTINCT FROM day"
    )
    _enqueue(user, "describe_health", [event_id for (event_id,) in moved])


def _revise_notes(user: StoredUser) -> None:
    """They may hold figures that were deleted before."""
    notes = user.connection.execute(
        "SELECT note_id FROM health_reports UNION SELECT id FROM notes WHERE category = 'digest'"
    )
    _enqueue(user, "revise_health_notes", [note_id for (note_id,) in notes])


def _follow_changes() -> None:
    op.execute(
        f"""
        -- A report looks back 180 days from its Sunday, and a digest 61 from its own day.
        CREATE FUNCTION follow_health_changes() RETURNS trigger LANGUAGE plpgsql AS $$
        DECLARE
            whose integer := {CURRENT_USER};
            span record;
        BEGIN
            SELECT min(day) AS first, max(day) AS last, min(created_at) AS due INTO span
            FROM changed WHERE user_id = whose AND event_id IS NOT NULL;
            IF span.first IS NULL THEN
                RETURN NULL;
            END IF;
            IF TG_TABLE_NAME = 'health_readings' THEN
                DELETE FROM health_series
                WHERE year IN (SELECT extract(year FROM day) FROM changed);
                PERFORM enqueue(whose, 'pack_health_series',
                                ARRAY[lpad(to_hex(whose), 32, '0')::uuid], span.due);
            END IF;
            PERFORM enqueue(whose, 'revise_health_notes', ARRAY(
                SELECT note_id FROM health_reports
                WHERE monday BETWEEN span.first - 6 AND span.last + 180
                UNION SELECT id FROM notes WHERE category = 'digest'
                AND created_at BETWEEN span.first - 1 AND span.last + 63
            ), span.due);
            RETURN NULL;
        END $$;

        -- A note goes when one of its sources does. A digest or a weekly report is revised instead.
        CREATE OR REPLACE FUNCTION follow_note_source() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN
            IF OLD.user_id = {CURRENT_USER}
            AND NOT EXISTS (SELECT FROM events WHERE id = OLD.event_id)
            AND NOT EXISTS (SELECT FROM health_reports WHERE note_id = OLD.note_id) THEN
                DELETE FROM notes WHERE id = OLD.note_id AND category <> 'digest';
                PERFORM enqueue(user_id, 'redact', ARRAY[id], created_at)
                FROM notes WHERE id = OLD.note_id;
            END IF;
            RETURN NULL;
        END $$
        """
    )
    changes = ("INSERT", "NEW"), ("UPDATE", "OLD"), ("UPDATE", "NEW"), ("DELETE", "OLD")
    for table in ("health_readings", "health_workouts", "health_logs"):
        for change, rows in changes:
            op.execute(
                f"CREATE TRIGGER follow_{change}_{rows} AFTER {change} ON {table} "
                f"REFERENCING {rows} TABLE AS changed "
                "FOR EACH STATEMENT EXECUTE FUNCTION follow_health_changes()"
            )
