"""The queue of tasks becomes an outbox of what workflows must do, and a record of failures."""

from alembic import op

from lifeloom.core.database import CHANNEL
from lifeloom.core.migrations.tables import CURRENT_USER, create_rows

revision = "0017"
down_revision = "0016"


def upgrade() -> None:
    create_rows(
        "failures",
        """
        kind text NOT NULL,
        subject uuid NOT NULL,
        workflow_id text,
        error bytea NOT NULL,
        UNIQUE (subject, kind)
        """,
        system_sees_all=True,
    )
    create_rows("reasoning_runs", "briefing bytea NOT NULL, UNIQUE (user_id)")
    op.execute(
        """
        ALTER TABLE tasks RENAME TO outbox;
        ALTER TABLE uploads ADD is_import boolean NOT NULL DEFAULT false, ADD place bytea;

        DO $$ DECLARE
            caller text := current_setting('lifeloom.user_id', true);
            each_user integer;
        BEGIN
            PERFORM set_config('lifeloom.user_id', '0', true);
            FOREACH each_user IN ARRAY ARRAY(SELECT id FROM users) LOOP
                PERFORM set_config('lifeloom.user_id', each_user::text, true);
                UPDATE uploads SET is_import = true WHERE user_id = each_user
                AND (media_type = 'application/mbox' OR size > 50 * 1024 * 1024);
                UPDATE outbox SET kind = 'import' FROM uploads u
                WHERE u.id = subject AND u.is_import AND kind IN ('read', 'read_large');
            END LOOP;
            PERFORM set_config('lifeloom.user_id', '0', true);
            UPDATE outbox SET kind = 'reason_after_import' WHERE kind = 'analysed';
            INSERT INTO failures SELECT id, user_id, created_at, kind, subject, NULL, error
            FROM outbox WHERE failed AND error IS NOT NULL;
            DELETE FROM outbox WHERE failed AND error IS NOT NULL;
            UPDATE outbox SET error = NULL WHERE error IS NOT NULL;
            PERFORM set_config('lifeloom.user_id', coalesce(caller, ''), true);
        END $$;

        ALTER TABLE outbox
            DROP attempts,
            DROP failed,
            ADD urgency smallint NOT NULL DEFAULT 3,
            ADD workflow_id text;
        CREATE INDEX ON outbox (user_id, kind, urgency, due_at, id) WHERE workflow_id IS NULL;
        CREATE INDEX ON outbox (user_id, kind) WHERE workflow_id IS NOT NULL;
        CREATE INDEX ON outbox (workflow_id) WHERE workflow_id IS NOT NULL;
        CREATE INDEX ON failures (user_id, created_at, id)
        """
    )
    _triggers_use_the_outbox()


def _triggers_use_the_outbox() -> None:
    op.execute(
        f"""
        CREATE FUNCTION enqueue(whose integer, what text, subjects uuid[], due timestamptz)
        RETURNS void LANGUAGE plpgsql AS $$
        BEGIN
            INSERT INTO outbox (id, user_id, created_at, kind, subject, due_at)
            SELECT gen_random_uuid(), whose, now(), what, each, due FROM unnest(subjects) each
            WHERE EXISTS (SELECT FROM users WHERE id = whose)
            ON CONFLICT (subject, kind) DO UPDATE
            SET id = excluded.id, due_at = excluded.due_at, error = NULL;
            IF FOUND THEN
                DELETE FROM failures WHERE kind = what AND subject = ANY(subjects);
                PERFORM pg_notify('{CHANNEL}', whose || ' work:');
            END IF;
        END $$;

        -- Quotes are sealed, so comparing them with the new text is left to a task.
        CREATE OR REPLACE FUNCTION recheck_quotes() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN
            IF EXISTS (SELECT FROM memory_evidence WHERE event_id = NEW.id) THEN
                PERFORM enqueue(NEW.user_id, 'recheck', ARRAY[NEW.id], NEW.created_at);
            END IF;
            RETURN NULL;
        END $$;
        CREATE OR REPLACE TRIGGER recheck AFTER UPDATE OF fingerprint ON events
        FOR EACH ROW EXECUTE FUNCTION recheck_quotes();

        -- A note goes when one of its sources does. A digest only loses that source's lines.
        CREATE OR REPLACE FUNCTION follow_note_source() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN
            IF OLD.user_id = {CURRENT_USER}
            AND NOT EXISTS (SELECT FROM events WHERE id = OLD.event_id) THEN
                DELETE FROM notes WHERE id = OLD.note_id AND category <> 'digest';
                PERFORM enqueue(user_id, 'redact', ARRAY[id], created_at)
                FROM notes WHERE id = OLD.note_id;
            END IF;
            RETURN NULL;
        END $$;
        CREATE OR REPLACE TRIGGER follow AFTER DELETE ON note_sources
        FOR EACH ROW EXECUTE FUNCTION follow_note_source();

        CREATE OR REPLACE FUNCTION ledger_restate_later(entries uuid[]) RETURNS void
        LANGUAGE plpgsql AS $$
        BEGIN
            PERFORM enqueue(user_id, 'restate_entries', array_agg(id), min(created_at))
            FROM ledger_entries WHERE id = ANY(entries) GROUP BY user_id;
        END $$;

        -- An event that lost some of its rows is worded again. One that is gone takes its replies.
        CREATE OR REPLACE FUNCTION follow_health_rows() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN
            UPDATE health_replies r SET body = NULL
            FROM (SELECT DISTINCT day, provider FROM gone WHERE user_id = {CURRENT_USER}
                  AND NOT EXISTS (SELECT FROM events WHERE id = gone.event_id)) g
            WHERE r.day = g.day AND r.provider = g.provider
            AND (r.kind = 'activities') = (TG_TABLE_NAME = 'health_workouts');

            PERFORM enqueue(user_id, 'describe_health', array_agg(id), min(created_at)) FROM events
            WHERE id IN (SELECT event_id FROM gone) AND user_id = {CURRENT_USER} GROUP BY user_id;
            RETURN NULL;
        END $$;
        CREATE OR REPLACE TRIGGER follow AFTER DELETE ON health_readings
        REFERENCING OLD TABLE AS gone FOR EACH STATEMENT EXECUTE FUNCTION follow_health_rows();
        CREATE OR REPLACE TRIGGER follow AFTER DELETE ON health_workouts
        REFERENCING OLD TABLE AS gone FOR EACH STATEMENT EXECUTE FUNCTION follow_health_rows()
        """
    )
