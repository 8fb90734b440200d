"""The ledger: entries, their evidence, imports, budgets and what the user has taught it."""

from lifeloom.core.migrations.tables import ROW

SQL = f"""
CREATE TABLE ledger_entries ({ROW},
    state text NOT NULL,
    occurred_at timestamptz NOT NULL,
    has_time boolean NOT NULL,
    amount numeric NOT NULL CHECK (amount > 0),
    currency text NOT NULL,
    kind text NOT NULL,
    direction text NOT NULL,
    category text,
    merchant bytea NOT NULL,
    merchant_label bigint,
    note bytea NOT NULL,
    account bytea NOT NULL,
    account_label bigint,
    order_label bigint,
    edits bytea,
    refund_of uuid,
    twin_id uuid
);
CREATE INDEX ON ledger_entries (user_id, occurred_at, id);
CREATE INDEX ON ledger_entries (user_id, merchant_label, occurred_at);
CREATE INDEX ON ledger_entries (user_id, occurred_at) WHERE kind = 'refund';
CREATE INDEX ON ledger_entries (refund_of) WHERE refund_of IS NOT NULL;
CREATE INDEX ON ledger_entries (twin_id) WHERE twin_id IS NOT NULL;

CREATE TABLE ledger_evidence ({ROW},
    entry_id uuid NOT NULL REFERENCES ledger_entries ON DELETE CASCADE,
    event_id uuid REFERENCES events ON DELETE CASCADE,
    channel text NOT NULL,
    identity bigint NOT NULL,
    flow bigint NOT NULL,
    occurred_at timestamptz NOT NULL,
    sighting bytea NOT NULL,
    verdict text,
    bond uuid,
    apart uuid[]
);
CREATE INDEX ON ledger_evidence (entry_id);
CREATE INDEX ON ledger_evidence (event_id);
CREATE INDEX ON ledger_evidence (flow);
CREATE INDEX ON ledger_evidence (user_id, occurred_at) WHERE channel IN ('text', 'notification');

CREATE TABLE ledger_imports ({ROW},
    state text NOT NULL,
    layout bigint,
    outcome bytea NOT NULL,
    FOREIGN KEY (id) REFERENCES uploads ON DELETE CASCADE
);

CREATE TABLE ledger_layouts ({ROW},
    label bigint NOT NULL,
    answer bytea NOT NULL,
    UNIQUE (user_id, label)
);

CREATE TABLE ledger_rules ({ROW},
    merchant_label bigint NOT NULL,
    category text NOT NULL,
    by_user boolean NOT NULL,
    UNIQUE (user_id, merchant_label)
);

CREATE TABLE ledger_budgets ({ROW},
    category text,
    currency text NOT NULL,
    amount numeric NOT NULL,
    UNIQUE NULLS NOT DISTINCT (user_id, category, currency)
);

-- An entry goes with its last evidence. One that loses some is derived again, by a task.
-- `refund_of` and `twin_id` are cleared here: foreign keys would cost a query for every row.
CREATE FUNCTION ledger_follow_evidence() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE bereft uuid[] := ARRAY(SELECT DISTINCT entry_id FROM gone);
BEGIN
    IF cardinality(bereft) > 0 THEN
        DELETE FROM ledger_entries WHERE id = ANY(ARRAY(
            SELECT unnest(bereft) EXCEPT
            SELECT entry_id FROM ledger_evidence WHERE entry_id = ANY(bereft)));
        PERFORM ledger_restate_later(bereft);
        PERFORM pg_notify('lifeloom',
            current_setting('lifeloom.user_id', true) || ' ledger');
    END IF;
    RETURN NULL;
END $$;
CREATE TRIGGER follow_evidence AFTER DELETE ON ledger_evidence REFERENCING OLD TABLE AS gone
FOR EACH STATEMENT EXECUTE FUNCTION ledger_follow_evidence();

CREATE FUNCTION ledger_forget_entries() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    ids uuid[] := ARRAY(SELECT id FROM gone);
    twins uuid[] := ARRAY(SELECT id FROM ledger_entries WHERE twin_id = ANY(ids));
    refunds uuid[] := ARRAY(SELECT id FROM ledger_entries WHERE refund_of = ANY(ids));
BEGIN
    DELETE FROM reviews WHERE subject = ANY(ids || twins);
    UPDATE ledger_entries SET twin_id = NULL WHERE id = ANY(twins);
    UPDATE ledger_entries SET refund_of = NULL WHERE id = ANY(refunds);
    PERFORM ledger_restate_later(
        twins || refunds || ARRAY(SELECT twin_id FROM gone WHERE twin_id IS NOT NULL));
    RETURN NULL;
END $$;
CREATE TRIGGER forget_entries AFTER DELETE ON ledger_entries REFERENCING OLD TABLE AS gone
FOR EACH STATEMENT EXECUTE FUNCTION ledger_forget_entries();
"""
