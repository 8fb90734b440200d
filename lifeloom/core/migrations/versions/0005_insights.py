"""Notes, reminders, pushes, impressions and pinned events."""

from alembic import op

from lifeloom.core.database import CHANNEL
from lifeloom.core.migrations.tables import CURRENT_USER, create_rows, protect

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.execute(
        """
        ALTER TABLE users ADD created_at timestamptz NOT NULL DEFAULT now();
        ALTER TABLE events ADD pinned boolean NOT NULL DEFAULT false;
        ALTER TABLE todos
            ADD remind_at timestamptz,
            ADD repeat text,
            ADD every integer NOT NULL DEFAULT 1,
            ADD first_due_at timestamptz,
            ADD state text NOT NULL DEFAULT 'accepted',
            ADD event_id uuid REFERENCES events ON DELETE CASCADE,
            ADD closed_by uuid REFERENCES events ON DELETE SET NULL,
            ADD reopened boolean NOT NULL DEFAULT false;
        CREATE INDEX ON todos (event_id);
        CREATE INDEX ON todos (closed_by);
        CREATE INDEX ON todos (user_id, due_at);
        CREATE TRIGGER drop_reviews AFTER DELETE ON todos
        FOR EACH ROW EXECUTE FUNCTION drop_reviews()
        """
    )
    _notes()
    _unreasoned()
    _pushes()
    _impressions()


def _notes() -> None:
    """A note goes when one of its sources does. A digest only loses that source's lines."""
    create_rows(
        "notes",
        """
        category text NOT NULL,
        title bytea NOT NULL,
        summary bytea NOT NULL,
        content bytea NOT NULL,
        confidence double precision NOT NULL,
        topic bigint,
        wordings bytea,
        todo_id uuid REFERENCES todos ON DELETE SET NULL,
        updated_at timestamptz NOT NULL,
        read boolean NOT NULL,
        pinned boolean NOT NULL,
        dismissed boolean NOT NULL
        """,
    )
    create_rows(
        "note_sources",
        """
        note_id uuid NOT NULL REFERENCES notes ON DELETE CASCADE,
        event_id uuid NOT NULL REFERENCES events ON DELETE CASCADE,
        number integer NOT NULL,
        UNIQUE (note_id, event_id)
        """,
    )
    create_rows("marks", "label bigint NOT NULL, UNIQUE (user_id, label)")
    op.execute(
        f"""
        CREATE INDEX ON notes (user_id, updated_at, id);
        CREATE INDEX ON notes (topic);
        CREATE INDEX ON notes (todo_id);
        CREATE INDEX ON note_sources (event_id);

        CREATE FUNCTION follow_note_source() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN
            IF OLD.user_id = {CURRENT_USER}
            AND NOT EXISTS (SELECT FROM events WHERE id = OLD.event_id) THEN
                DELETE FROM notes WHERE id = OLD.note_id AND category <> 'digest';
                INSERT INTO tasks (id, user_id, created_at, kind, subject, due_at, attempts, failed)
                SELECT gen_random_uuid(), user_id, now(), 'redact', id, created_at, 0, false
                FROM notes WHERE id = OLD.note_id
                ON CONFLICT (subject, kind) DO UPDATE SET id = excluded.id;
                PERFORM pg_notify('{CHANNEL}', OLD.user_id || ' queue:redact');
            END IF;
            RETURN NULL;
        END $$;
        CREATE TRIGGER follow AFTER DELETE ON note_sources
        FOR EACH ROW EXECUTE FUNCTION follow_note_source()
        """
    )


def _unreasoned() -> None:
    """A queue, not a cursor: an event that commits late is still read."""
    op.execute(
        """
        CREATE TABLE unreasoned (
            event_id uuid PRIMARY KEY REFERENCES events ON DELETE CASCADE,
            user_id integer NOT NULL,
            occurred_at timestamptz NOT NULL,
            is_backfill boolean NOT NULL
        );
        CREATE INDEX ON unreasoned (user_id, occurred_at);

        CREATE FUNCTION queue_for_reasoning() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN
            INSERT INTO unreasoned
            SELECT id, user_id, occurred_at, occurred_at < created_at - interval '30 days'
            FROM added;
            RETURN NULL;
        END $$;
        CREATE TRIGGER queue_for_reasoning AFTER INSERT ON events REFERENCING NEW TABLE AS added
        FOR EACH STATEMENT EXECUTE FUNCTION queue_for_reasoning()
        """
    )
    protect("unreasoned")


def _pushes() -> None:
    create_rows("receivers", "kind text NOT NULL, address bytea NOT NULL, secret bytea NOT NULL")
    create_rows("devices", "device_id bytea NOT NULL, token bytea NOT NULL, name bytea NOT NULL")
    create_rows(
        "pushes",
        """
        rule text,
        subject bigint NOT NULL,
        note_id uuid REFERENCES notes ON DELETE SET NULL,
        message bytea,
        status text NOT NULL,
        send_at timestamptz NOT NULL,
        rounds integer NOT NULL,
        targets bytea NOT NULL,
        error bytea
        """,
    )
    op.execute(
        """
        CREATE INDEX ON pushes (user_id, created_at, id);
        CREATE INDEX ON pushes (user_id, send_at);
        CREATE INDEX ON pushes (note_id);

        -- The row stays, so that the day's count does, but its copy of the note's text goes.
        CREATE FUNCTION withdraw_pushes() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN
            UPDATE pushes SET message = NULL WHERE note_id = OLD.id;
            RETURN OLD;
        END $$;
        CREATE TRIGGER withdraw_pushes BEFORE DELETE ON notes
        FOR EACH ROW EXECUTE FUNCTION withdraw_pushes()
        """
    )


def _impressions() -> None:
    """An impression goes when an original is deleted or corrected, which frees the others."""
    op.execute(
        """
        ALTER TABLE memories ADD merged_into uuid REFERENCES memories ON DELETE SET NULL;
        CREATE INDEX ON memories (merged_into) WHERE merged_into IS NOT NULL;

        CREATE FUNCTION drop_impression() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN
            DELETE FROM memories WHERE id = OLD.merged_into;
            RETURN NULL;
        END $$;
        CREATE TRIGGER drop_impression AFTER DELETE OR UPDATE OF content ON memories
        FOR EACH ROW WHEN (OLD.merged_into IS NOT NULL) EXECUTE FUNCTION drop_impression()
        """
    )
