"""A small change to entries is noted beside its month's subtotals, and no longer clears them."""

from alembic import op

from lifeloom.core.migrations.tables import create_rows

revision = "0033"
down_revision = "0032"


def upgrade() -> None:
    create_rows(
        "ledger_changes",
        """
        counts_on date NOT NULL,
        merchant_label bigint,
        figures bytea NOT NULL,
        is_added boolean NOT NULL
        """,
    )
    op.execute(
        """
        CREATE INDEX ON ledger_changes (user_id, counts_on);

        -- Only a transaction that asks for it: a rotation of keys must leave no copy behind.
        CREATE FUNCTION ledger_note_changes() RETURNS trigger LANGUAGE plpgsql AS $$
        DECLARE
            is_noted boolean := current_setting('lifeloom.notes_changes', true)
                IS NOT DISTINCT FROM 'on' AND (SELECT count(*) FROM written) <= 200;
            months date[] := ARRAY(
                SELECT DISTINCT date_trunc('month', counts_on::timestamp)::date FROM written);
        BEGIN
            IF TG_OP = 'UPDATE' THEN
                months := months || ARRAY(
                    SELECT DISTINCT date_trunc('month', counts_on::timestamp)::date FROM gone);
            END IF;
            -- This also locks each month against the job that makes its subtotals.
            INSERT INTO ledger_months AS kept (id, user_id, created_at, month)
            SELECT gen_random_uuid(), user_id, since, month
            FROM (SELECT user_id, min(created_at) AS since FROM written GROUP BY 1) whose,
                 (SELECT DISTINCT unnest(months) AS month) touched
            WHERE user_id IN (SELECT id FROM users) ORDER BY month
            ON CONFLICT (user_id, month) DO UPDATE
            SET by_account = NULL, by_day = NULL, by_merchant = NULL WHERE NOT is_noted;
            IF is_noted THEN
                INSERT INTO ledger_changes
                SELECT gen_random_uuid(), user_id, created_at, counts_on, merchant_label, figures,
                       true FROM written WHERE state = 'booked';
            END IF;
            IF is_noted AND TG_OP = 'UPDATE' THEN
                INSERT INTO ledger_changes
                SELECT gen_random_uuid(), user_id, created_at, counts_on, merchant_label, figures,
                       false FROM gone WHERE state = 'booked';
            END IF;
            RETURN NULL;
        END $$;
        DROP TRIGGER clear_on_insert ON ledger_entries;
        DROP TRIGGER clear_on_update ON ledger_entries;
        CREATE TRIGGER note_on_insert AFTER INSERT ON ledger_entries
        REFERENCING NEW TABLE AS written FOR EACH STATEMENT EXECUTE FUNCTION ledger_note_changes();
        CREATE TRIGGER note_on_update AFTER UPDATE ON ledger_entries
        REFERENCING OLD TABLE AS gone NEW TABLE AS written
        FOR EACH STATEMENT EXECUTE FUNCTION ledger_note_changes();

        -- What is deleted stays in no subtotal and no note.
        CREATE OR REPLACE FUNCTION ledger_clear_months() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN
            UPDATE ledger_months SET by_account = NULL, by_day = NULL, by_merchant = NULL
            WHERE (user_id, month) IN (
                SELECT user_id, date_trunc('month', counts_on::timestamp)::date FROM gone);
            DELETE FROM ledger_changes WHERE (user_id, counts_on) IN (
                SELECT user_id, counts_on FROM gone);
            PERFORM ledger_watch_later(user_id) FROM ledger_months
            WHERE user_id IN (SELECT user_id FROM gone) LIMIT 1;
            RETURN NULL;
        END $$
        """
    )
