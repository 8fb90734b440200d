"""Entries are paired across accounts, alike doubts share an answer, and corrections last."""

from alembic import op

from lifeloom.core.migrations.rewriting import each_user
from lifeloom.core.migrations.tables import create_rows

revision = "0030"
down_revision = "0029"


def upgrade() -> None:
    create_rows(
        "ledger_answers",
        "likeness_label bigint NOT NULL, is_yes boolean NOT NULL, UNIQUE (user_id, likeness_label)",
    )
    op.execute(
        """
        ALTER TABLE ledger_entries
            ADD partner_id uuid, ADD paired_kind text, ADD likeness_label bigint;
        CREATE INDEX ON ledger_entries (partner_id) WHERE partner_id IS NOT NULL;
        CREATE INDEX ON ledger_entries (user_id, likeness_label) WHERE likeness_label IS NOT NULL;
        CREATE INDEX ON ledger_entries (user_id, day) WHERE kind <> 'expense';
        CREATE INDEX ON ledger_evidence (user_id) WHERE apart IS NOT NULL;

        -- What the user said of evidence that goes passes to the rest of its entry.
        CREATE FUNCTION ledger_keep_corrections() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN
            UPDATE ledger_evidence e
            SET verdict = coalesce(e.verdict, g.verdict), bond = coalesce(g.bond, e.bond)
            FROM (SELECT entry_id, max(verdict) AS verdict, max(bond::text)::uuid AS bond FROM gone
                  WHERE verdict IS NOT NULL OR bond IS NOT NULL GROUP BY entry_id) g
            WHERE e.entry_id = g.entry_id;

            UPDATE ledger_evidence e SET apart = e.apart || g.apart
            FROM (SELECT entry_id, array_agg(DISTINCT other) AS apart
                  FROM gone, unnest(apart) other GROUP BY entry_id) g
            WHERE e.entry_id = g.entry_id;

            UPDATE ledger_evidence e SET apart = e.apart || h.heirs
            FROM (SELECT parted.id, array_agg(DISTINCT heir.id) AS heirs
                  FROM ledger_evidence parted CROSS JOIN unnest(parted.apart) other
                  JOIN gone ON gone.id = other
                  JOIN ledger_evidence heir ON heir.entry_id = gone.entry_id
                  WHERE parted.apart IS NOT NULL GROUP BY parted.id) h
            WHERE e.id = h.id;
            RETURN NULL;
        END $$;
        CREATE TRIGGER keep_corrections AFTER DELETE ON ledger_evidence
        REFERENCING OLD TABLE AS gone FOR EACH STATEMENT EXECUTE FUNCTION ledger_keep_corrections();

        CREATE OR REPLACE FUNCTION ledger_forget_entries() RETURNS trigger LANGUAGE plpgsql AS $$
        DECLARE
            ids uuid[] := ARRAY(SELECT id FROM gone);
            twins uuid[] := ARRAY(SELECT id FROM ledger_entries WHERE twin_id = ANY(ids));
            partners uuid[] := ARRAY(SELECT id FROM ledger_entries WHERE partner_id = ANY(ids));
            refunds uuid[] := ARRAY(SELECT id FROM ledger_entries WHERE refund_of = ANY(ids));
            -- One of their like is asked about instead.
            alike uuid[] := ARRAY(
                SELECT DISTINCT ON (likeness_label) id FROM ledger_entries
                WHERE likeness_label IN (SELECT likeness_label FROM gone));
        BEGIN
            DELETE FROM reviews WHERE subject = ANY(ids || twins || partners);
            UPDATE ledger_entries SET twin_id = NULL, likeness_label = NULL WHERE id = ANY(twins);
            UPDATE ledger_entries SET partner_id = NULL, likeness_label = NULL
            WHERE id = ANY(partners);
            UPDATE ledger_entries SET refund_of = NULL WHERE id = ANY(refunds);
            PERFORM ledger_restate_later(twins || partners || refunds || alike
                || ARRAY(SELECT twin_id FROM gone WHERE twin_id IS NOT NULL));
            RETURN NULL;
        END $$
        """
    )
    for user in each_user():
        # A removed entry now takes later sources with it, but none that is in the books already.
        user.connection.execute(
            """
            UPDATE ledger_evidence e SET apart = e.apart || ARRAY(
                SELECT id FROM ledger_evidence other WHERE other.user_id = e.user_id
                AND other.day BETWEEN e.day - 4 AND e.day + 4 AND other.entry_id <> e.entry_id)
            WHERE verdict = 'removed' AND user_id = %s
            """,
            [user.id],
        )
        user.connection.execute(
            "SELECT ledger_restate_later(ARRAY("
            "SELECT id FROM ledger_entries WHERE twin_id IS NOT NULL AND user_id = %s))",
            [user.id],
        )
