"""Correspondents, and what a mail says of its thread. A task fills them in for stored mail."""

from alembic import op

from lifeloom.core.migrations.rewriting import each_user
from lifeloom.core.migrations.tables import create_rows, protect

revision = "0028"
down_revision = "0027"


def upgrade() -> None:
    create_rows(
        "envelopes",
        """
        message_label bigint,
        headers bytea NOT NULL,
        is_personal boolean NOT NULL,
        is_partial boolean NOT NULL,
        is_dismissed boolean NOT NULL DEFAULT false,
        FOREIGN KEY (id) REFERENCES events ON DELETE CASCADE
        """,
    )
    create_rows(
        "correspondents",
        """
        label bigint NOT NULL,
        domain_label bigint NOT NULL,
        address bytea NOT NULL,
        name bytea NOT NULL,
        is_self_named boolean NOT NULL,
        kind text,
        is_own boolean NOT NULL,
        is_listed boolean NOT NULL,
        UNIQUE (user_id, label)
        """,
    )
    op.execute(
        """
        CREATE INDEX ON envelopes (user_id, message_label);
        CREATE INDEX ON correspondents (domain_label);
        CREATE INDEX ON correspondents (user_id) WHERE is_own;

        CREATE TABLE appearances (
            user_id integer NOT NULL,
            event_id uuid REFERENCES events ON DELETE CASCADE,
            correspondent_id uuid REFERENCES correspondents ON DELETE CASCADE,
            role text,
            PRIMARY KEY (event_id, correspondent_id, role)
        );
        CREATE INDEX ON appearances (correspondent_id, role, event_id);
        CREATE INDEX ON appearances (user_id, role);

        CREATE FUNCTION drop_unseen_correspondent() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN
            DELETE FROM correspondents c WHERE id IN (SELECT correspondent_id FROM gone)
            AND NOT EXISTS (SELECT FROM appearances WHERE correspondent_id = c.id);
            RETURN NULL;
        END $$;
        CREATE TRIGGER drop_correspondent AFTER DELETE ON appearances
        REFERENCING OLD TABLE AS gone
        FOR EACH STATEMENT EXECUTE FUNCTION drop_unseen_correspondent();

        ALTER TABLE entity_mentions
            ALTER memory_id DROP NOT NULL,
            ADD correspondent_id uuid REFERENCES correspondents ON DELETE CASCADE;
        CREATE INDEX ON entity_mentions (correspondent_id);

        -- Bulk mail that turns out to concern the user is read after all.
        CREATE FUNCTION queue_mail_for_reasoning() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN
            INSERT INTO unreasoned VALUES (NEW.id, NEW.user_id, NEW.occurred_at, false)
            ON CONFLICT DO NOTHING;
            RETURN NULL;
        END $$;
        CREATE TRIGGER queue_mail_for_reasoning AFTER UPDATE OF quiet ON events FOR EACH ROW
        WHEN (OLD.quiet AND NOT NEW.quiet AND NEW.kind = 'mail')
        EXECUTE FUNCTION queue_mail_for_reasoning()
        """
    )
    protect("appearances")
    for user in each_user():
        user.connection.execute(
            "SELECT enqueue(user_id, 'upgrade_mail', ARRAY[lpad(to_hex(user_id), 32, '0')::uuid], "
            "created_at) FROM (SELECT user_id, created_at FROM mails LIMIT 1) one"
        )
