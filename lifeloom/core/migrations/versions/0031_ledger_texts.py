"""Texts that the grammar did not book, and what is known of their shapes."""

from alembic import op

from lifeloom.core.migrations.tables import create_rows

revision = "0031"
down_revision = "0030"


def upgrade() -> None:
    create_rows(
        "ledger_shapes",
        "label bigint NOT NULL, lesson bytea, heeds_statements boolean NOT NULL, "
        "UNIQUE (user_id, label)",
    )
    create_rows(
        "ledger_texts",
        """
        event_id uuid NOT NULL UNIQUE REFERENCES events ON DELETE CASCADE,
        shape_id uuid NOT NULL REFERENCES ledger_shapes ON DELETE CASCADE,
        state text NOT NULL,
        decided_by text NOT NULL,
        occurred_at timestamptz NOT NULL,
        sighting bytea NOT NULL,
        is_doubted boolean NOT NULL
        """,
    )
    op.execute("""
        CREATE INDEX ON ledger_texts (shape_id);
        CREATE INDEX ON ledger_texts (user_id, state, occurred_at);
        CREATE FUNCTION ledger_follow_texts() RETURNS trigger LANGUAGE plpgsql AS $$
        DECLARE shapes uuid[] := ARRAY(SELECT DISTINCT shape_id FROM gone);
        BEGIN
            IF cardinality(shapes) > 0 THEN
                DELETE FROM reviews r WHERE subject = ANY(shapes) AND NOT EXISTS (
                    SELECT FROM ledger_texts WHERE shape_id = r.subject AND state = 'waiting');
                DELETE FROM ledger_shapes s WHERE id = ANY(shapes) AND lesson IS NULL
                AND NOT EXISTS (SELECT FROM ledger_texts WHERE shape_id = s.id);
            END IF;
            RETURN NULL;
        END $$;
        CREATE TRIGGER follow_texts AFTER DELETE ON ledger_texts REFERENCING OLD TABLE AS gone
        FOR EACH STATEMENT EXECUTE FUNCTION ledger_follow_texts();
    """)
