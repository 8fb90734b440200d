"""The search index."""

_VECTOR_INDEXES = "; ".join(
    f"CREATE INDEX passage_vectors_{width} ON passage_vectors "
    f"USING hnsw ((vector::halfvec({width})) halfvec_ip_ops) WHERE width = {width}"
    for width in (384, 512, 768, 1024, 1536, 3072)
)

SQL = f"""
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
);
{_VECTOR_INDEXES};

-- However a passage is deleted, its entries leave the postings in the same transaction. Deleting a
-- user cascades here under the system's id, so the trigger acts as each owner in turn. An entry's
-- third and fourth bytes give its place in the block, and so its bit in `places`.
CREATE FUNCTION forget_passages() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    caller text := current_setting('lifeloom.user_id', true);
    part record;
    keys bigint[];
BEGIN
    FOR part IN
        SELECT user_id, number / 1024 AS block, count(*) AS count, sum(length) AS length,
               bit_or(set_bit(0::bit(1024), number & 1023, 1)) AS places
        FROM gone GROUP BY 1, 2
    LOOP
        PERFORM set_config('lifeloom.user_id', part.user_id::text, true);
        UPDATE search_totals
        SET passages = passages - part.count, length = length - part.length;
        keys := ARRAY(
            SELECT DISTINCT unnest(terms) FROM gone
            WHERE user_id = part.user_id AND number / 1024 = part.block);
        UPDATE postings SET entries = (
            SELECT coalesce(string_agg(substr(entries, place + 1, 6), ''), '')
            FROM generate_series(0, length(entries) - 1, 6) place
            WHERE get_bit(part.places,
                (get_byte(entries, place + 2) & 3) * 256 + get_byte(entries, place + 3)) = 0
        ) WHERE term = ANY(keys) AND block = part.block;
        DELETE FROM postings WHERE term = ANY(keys) AND block = part.block AND entries = '';
    END LOOP;
    PERFORM set_config('lifeloom.user_id', caller, true);
    RETURN NULL;
END $$ SET enable_seqscan = off SET jit = off;

-- When a whole account goes, its postings go whole too, not entry by entry.
CREATE TRIGGER forget AFTER DELETE ON passages REFERENCING OLD TABLE AS gone
FOR EACH STATEMENT WHEN (current_setting('lifeloom.erasing', true) IS DISTINCT FROM 'on')
EXECUTE FUNCTION forget_passages();
"""
