"""The search index."""

from alembic import op

from lifeloom.core.migrations.tables import protect

revision = "0002"
down_revision = "0001"

WIDTHS = (384, 512, 768, 1024, 1536, 3072)


def upgrade() -> None:
    op.execute(
        """
        CREATE TABLE search_totals (
            user_id integer PRIMARY KEY REFERENCES users ON DELETE CASCADE,
            next_number integer NOT NULL,
            passages integer NOT NULL,
            length bigint NOT NULL
        );
        CREATE TABLE passages (
            user_id integer NOT NULL,
            number integer NOT NULL,
            event_id uuid NOT NULL REFERENCES events ON DELETE CASCADE,
            occurred_at timestamptz NOT NULL,
            thread_label bigint NOT NULL,
            length integer NOT NULL,
            traits smallint NOT NULL,
            text bytea NOT NULL,
            terms bigint[] NOT NULL,
            PRIMARY KEY (user_id, number)
        );
        CREATE INDEX ON passages (event_id);
        CREATE INDEX ON passages (thread_label, occurred_at, event_id, number) INCLUDE (user_id);
        CREATE INDEX ON passages (user_id, occurred_at) INCLUDE (number);

        CREATE TABLE postings (
            term bigint NOT NULL,
            block integer NOT NULL,
            user_id integer NOT NULL,
            entries bytea STORAGE PLAIN NOT NULL,
            PRIMARY KEY (term, block, user_id)
        ) WITH (fillfactor = 90);

        CREATE TABLE passage_vectors (
            user_id integer NOT NULL,
            number integer NOT NULL,
            model_label bigint NOT NULL,
            width smallint NOT NULL,
            vector halfvec STORAGE PLAIN NOT NULL,
            PRIMARY KEY (user_id, number),
            FOREIGN KEY (user_id, number) REFERENCES passages ON DELETE CASCADE
        )
        """
    )
    for width in WIDTHS:
        op.execute(
            f"CREATE INDEX passage_vectors_{width} ON passage_vectors "
            f"USING hnsw ((vector::halfvec({width})) halfvec_ip_ops) WHERE width = {width}"
        )
    for table in ("search_totals", "passages", "postings", "passage_vectors"):
        protect(table)
    _forget_deleted_passages()


def _forget_deleted_passages() -> None:
    """However a passage is deleted, its entries leave the postings in the same transaction.

    Deleting a user cascades here under the system's id, so the trigger acts as each owner in turn.
    """
    op.execute(
        """
        CREATE FUNCTION forget_passages() RETURNS trigger LANGUAGE plpgsql AS $$
        DECLARE
            caller text := current_setting('lifeloom.user_id', true);
            part record;
            key bigint;
            kept bytea;
        BEGIN
            FOR part IN
                SELECT user_id, number / 1024 AS block, sum(length) AS length,
                       array_agg(int4send(number)) AS numbers
                FROM gone GROUP BY 1, 2
            LOOP
                PERFORM set_config('lifeloom.user_id', part.user_id::text, true);
                UPDATE search_totals
                SET passages = passages - cardinality(part.numbers), length = length - part.length;
                FOR key IN
                    SELECT DISTINCT unnest(terms) FROM gone
                    WHERE user_id = part.user_id AND number / 1024 = part.block
                LOOP
                    UPDATE postings SET entries = (
                        SELECT coalesce(string_agg(substr(entries, place, 6), ''), '')
                        FROM generate_series(1, length(entries), 6) place
                        WHERE substr(entries, place, 4) NOT IN (SELECT unnest(part.numbers))
                    ) WHERE term = key AND block = part.block RETURNING entries INTO kept;
                    IF kept = '' THEN
                        DELETE FROM postings WHERE term = key AND block = part.block;
                    END IF;
                END LOOP;
            END LOOP;
            PERFORM set_config('lifeloom.user_id', caller, true);
            RETURN NULL;
        END $$ SET enable_seqscan = off;

        CREATE TRIGGER forget AFTER DELETE ON passages REFERENCING OLD TABLE AS gone
        FOR EACH STATEMENT EXECUTE FUNCTION forget_passages()
        """
    )
