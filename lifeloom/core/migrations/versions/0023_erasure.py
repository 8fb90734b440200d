"""What repeats a thing records which one, so that it can go when that does."""

import json
import re

from alembic import op

from lifeloom.core.migrations.rewriting import StoredUser, each_user
from lifeloom.core.migrations.tables import CURRENT_USER

revision = "0023"
down_revision = "0022"

_ID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_REPEATED = (
    *("events", "memories", "todos", "conversations"),
    *("health_logs", "stories", "ledger_entries", "ledger_evidence", "ledger_budgets"),
)


def upgrade() -> None:
    op.execute(
        """
        ALTER TABLE messages ADD source_ids uuid[] NOT NULL DEFAULT '{}';
        ALTER TABLE audit_entries
            ADD about uuid[] NOT NULL DEFAULT '{}',
            ADD keeps_copy boolean NOT NULL DEFAULT false,
            ALTER arguments DROP NOT NULL,
            ALTER detail DROP NOT NULL;
        CREATE INDEX ON audit_entries (user_id) WHERE about <> '{}';
        ALTER TABLE notes
            ADD lines_about uuid[],
            DROP CONSTRAINT notes_todo_id_fkey,
            ADD FOREIGN KEY (todo_id) REFERENCES todos ON DELETE CASCADE;
        CREATE INDEX ON notes (user_id) WHERE lines_about IS NOT NULL;
        ALTER TABLE uploads
            ADD holds_deleted boolean NOT NULL DEFAULT false,
            ADD edition integer NOT NULL DEFAULT 0
        """
    )
    _erase_copies()
    _keep_old_values_retired()
    for user in each_user():
        _trace_origins(user)


def _erase_copies() -> None:
    op.execute(
        f"""
        -- A write stays on record without its words, and is no longer replayed to the model.
        -- A digest's line is marked for the task that takes it out.
        CREATE FUNCTION erase_copies(gone uuid[]) RETURNS void LANGUAGE plpgsql AS $$
        DECLARE
            writes uuid[] := ARRAY(
                SELECT DISTINCT e.id FROM audit_entries e, unnest(e.about) thing
                WHERE e.about <> '{{}}' AND thing IN (SELECT unnest(gone)));
            digests uuid[] := ARRAY(
                SELECT DISTINCT n.id FROM notes n, unnest(n.lines_about) thing
                WHERE n.lines_about IS NOT NULL AND thing IN (SELECT unnest(gone)));
        BEGIN
            IF writes <> '{{}}' THEN
                UPDATE audit_entries SET arguments = NULL, detail = NULL WHERE id = ANY(writes);
                UPDATE messages SET steps = NULL WHERE action_ids && writes;
            END IF;
            IF digests <> '{{}}' THEN
                UPDATE notes SET lines_about = ARRAY(
                    SELECT CASE WHEN thing = ANY(gone) THEN notes.id ELSE thing END
                    FROM unnest(lines_about) WITH ORDINALITY AS line (thing, place) ORDER BY place
                ) WHERE id = ANY(digests);
                PERFORM enqueue(user_id, 'redact', ARRAY[id], created_at)
                FROM notes WHERE id = ANY(digests);
            END IF;
        END $$;

        CREATE FUNCTION follow_deletion() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN
            PERFORM erase_copies(array_agg(id)) FROM gone WHERE user_id = {CURRENT_USER}
            HAVING count(*) > 0;
            RETURN NULL;
        END $$;

        CREATE FUNCTION follow_rejection() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN
            DELETE FROM notes WHERE todo_id = NEW.id;
            PERFORM erase_copies(ARRAY[NEW.id]);
            RETURN NULL;
        END $$;
        CREATE TRIGGER erase_rejected AFTER UPDATE OF state ON todos
        FOR EACH ROW WHEN (NEW.state = 'rejected') EXECUTE FUNCTION follow_rejection()
        """
    )
    for table in _REPEATED:
        op.execute(
            f"CREATE TRIGGER erase_copies AFTER DELETE ON {table} REFERENCING OLD TABLE AS gone "
            "FOR EACH STATEMENT EXECUTE FUNCTION follow_deletion()"
        )


def _keep_old_values_retired() -> None:
    op.execute(
        """
        -- In a slot, each value gives way to the next in time, unless only the older is confirmed.
        -- Then the newer is contested, and waits in the review queue. A value whose successor is
        -- deleted stays retired; if that leaves no current value, the user is asked about it.
        CREATE OR REPLACE FUNCTION settle_slots() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN
            UPDATE memory_versions SET version = gen_random_uuid();
            IF coalesce(NEW.slot, OLD.slot) IS NULL THEN
                RETURN NULL;
            END IF;
            UPDATE memories m SET superseded_by = (
                SELECT n.id FROM memories n
                WHERE n.slot = m.slot AND (n.stated_at, n.id) > (m.stated_at, m.id)
                AND n.stated_at > coalesce(m.kept_until, '-infinity')
                AND (n.confirmed OR NOT m.confirmed)
                ORDER BY n.stated_at, n.id LIMIT 1
            ) WHERE slot IN (OLD.slot, NEW.slot)
            AND (superseded_by IS NULL OR EXISTS (SELECT FROM memories WHERE id = m.superseded_by));
            UPDATE memories m SET contested = NOT confirmed AND superseded_by IS NULL
                AND EXISTS (SELECT FROM memories n WHERE n.slot = m.slot AND n.confirmed)
            WHERE slot IN (OLD.slot, NEW.slot);
            INSERT INTO reviews
            SELECT gen_random_uuid(), user_id, created_at, 'memory_conflict', id FROM memories
            WHERE slot IN (OLD.slot, NEW.slot) AND contested ON CONFLICT DO NOTHING;
            INSERT INTO reviews
            SELECT gen_random_uuid(), user_id, now(), 'memory_retired', id FROM memories
            WHERE TG_OP = 'DELETE' AND slot = OLD.slot AND superseded_by = OLD.id
            ON CONFLICT DO NOTHING;
            DELETE FROM reviews USING memories m
            WHERE m.slot IN (OLD.slot, NEW.slot) AND subject = m.id AND CASE reviews.kind
                WHEN 'memory_conflict' THEN NOT m.contested
                WHEN 'memory_retired' THEN EXISTS (
                    SELECT FROM memories n
                    WHERE n.slot = m.slot AND n.superseded_by IS NULL AND NOT n.contested)
            END;
            RETURN NULL;
        END $$
        """
    )


def _trace_origins(user: StoredUser) -> None:
    run = user.connection.execute
    for row_id, sealed in run("SELECT id, citations FROM messages WHERE citations IS NOT NULL"):
        cited = [each["event_id"] for each in user.open_json(sealed)]
        run("UPDATE messages SET source_ids = %s::uuid[] WHERE id = %s", [cited, row_id])
    writes = run("SELECT id, arguments, undo FROM audit_entries WHERE undo IS NOT NULL")
    for row_id, *sealed in writes:
        arguments, undo = map(user.open_json, sealed)
        run(
            "UPDATE audit_entries SET about = %s::uuid[], keeps_copy = %s WHERE id = %s",
            [
                sorted(set(re.findall(_ID, json.dumps([arguments, undo])))),
                not all(re.fullmatch(_ID, str(value)) for value in undo.values()),
                row_id,
            ],
        )
    run(
        "UPDATE uploads SET holds_deleted = true WHERE media_type = 'application/mbox' "
        "AND EXISTS (SELECT FROM mails WHERE event_id IS NULL)"
    )
