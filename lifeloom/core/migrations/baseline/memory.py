"""The review queue, profiles, and memories with their evidence and entities.

Triggers keep what follows from evidence, so that it holds however an event is deleted. When a user
is deleted they run under the system's id, see no rows and do nothing.
"""

from lifeloom.core.database import CHANNEL
from lifeloom.core.migrations.tables import CURRENT_USER, ROW

SQL = f"""
CREATE TABLE reviews ({ROW},
    kind text NOT NULL,
    subject uuid NOT NULL,
    UNIQUE (subject, kind)
);
CREATE INDEX ON reviews (user_id, created_at, id);

CREATE FUNCTION announce_reviews() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_notify('{CHANNEL}', coalesce(NEW.user_id, OLD.user_id) || ' reviews');
    RETURN NULL;
END $$;
CREATE TRIGGER announce AFTER INSERT OR DELETE ON reviews
FOR EACH ROW EXECUTE FUNCTION announce_reviews();

CREATE FUNCTION drop_reviews() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM reviews WHERE subject = OLD.id;
    RETURN NULL;
END $$;

CREATE TABLE profiles ({ROW},
    name bytea NOT NULL,
    birth_date date,
    is_self boolean NOT NULL
);
CREATE INDEX ON profiles (user_id);
CREATE UNIQUE INDEX ON profiles (user_id) WHERE is_self;

CREATE TABLE memories ({ROW},
    content bytea NOT NULL,
    category text NOT NULL,
    standing text,
    importance double precision NOT NULL,
    concerns date,
    expires_at timestamptz,
    used_at timestamptz NOT NULL,
    kept_until timestamptz,
    subject_label bigint NOT NULL,
    value_label bigint,
    wording bigint NOT NULL,
    claim bigint,
    slot bigint,
    stated_at timestamptz NOT NULL,
    confidence double precision NOT NULL,
    confirmed boolean NOT NULL,
    superseded_by uuid,
    contested boolean NOT NULL,
    terms bytea,
    model_label bigint,
    vector halfvec STORAGE MAIN,
    merged_into uuid REFERENCES memories ON DELETE SET NULL,
    profile_id uuid REFERENCES profiles ON DELETE CASCADE,
    kind text,
    emotion text,
    keywords bytea,
    CHECK (kind <> 'story' OR profile_id IS NOT NULL)
);
CREATE INDEX ON memories (user_id, created_at, id);
CREATE INDEX ON memories (wording);
CREATE INDEX ON memories (claim) WHERE claim IS NOT NULL;
CREATE INDEX ON memories (slot) WHERE slot IS NOT NULL;
CREATE INDEX ON memories (merged_into) WHERE merged_into IS NOT NULL;
CREATE INDEX ON memories (profile_id, kind, used_at) WHERE profile_id IS NOT NULL;
CREATE TRIGGER drop_reviews AFTER DELETE ON memories FOR EACH ROW EXECUTE FUNCTION drop_reviews();

CREATE TABLE memory_evidence ({ROW},
    memory_id uuid NOT NULL REFERENCES memories ON DELETE CASCADE,
    event_id uuid NOT NULL REFERENCES events ON DELETE CASCADE,
    origin bigint NOT NULL,
    quote bytea NOT NULL,
    stated_at timestamptz NOT NULL,
    confidence double precision NOT NULL,
    confirmed boolean NOT NULL,
    UNIQUE (memory_id, event_id),
    CHECK (confirmed OR confidence <= 0.6)
);
CREATE INDEX ON memory_evidence (event_id);

CREATE TABLE entities ({ROW},
    kind text NOT NULL
);
CREATE INDEX ON entities (user_id, created_at, id);

CREATE TABLE entity_mentions ({ROW},
    entity_id uuid NOT NULL REFERENCES entities ON DELETE CASCADE,
    memory_id uuid NOT NULL REFERENCES memories ON DELETE CASCADE,
    role text NOT NULL,
    name bytea NOT NULL,
    label bigint NOT NULL
);
CREATE INDEX ON entity_mentions (entity_id);
CREATE INDEX ON entity_mentions (memory_id);
CREATE INDEX ON entity_mentions (label);

CREATE TABLE memory_tombstones (
    user_id integer REFERENCES users ON DELETE CASCADE,
    label bigint,
    PRIMARY KEY (user_id, label)
);

CREATE TABLE memory_versions (
    user_id integer PRIMARY KEY REFERENCES users ON DELETE CASCADE,
    version uuid NOT NULL
);

CREATE FUNCTION drop_unmentioned_entity() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM entities WHERE id = OLD.entity_id
    AND NOT EXISTS (SELECT FROM entity_mentions WHERE entity_id = OLD.entity_id);
    RETURN NULL;
END $$;
CREATE TRIGGER drop_entity AFTER DELETE ON entity_mentions
FOR EACH ROW EXECUTE FUNCTION drop_unmentioned_entity();

-- An impression goes when an original is deleted or corrected, which frees the others.
CREATE FUNCTION drop_impression() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM memories WHERE id = OLD.merged_into;
    RETURN NULL;
END $$;
CREATE TRIGGER drop_impression AFTER DELETE OR UPDATE OF content ON memories
FOR EACH ROW WHEN (OLD.merged_into IS NOT NULL) EXECUTE FUNCTION drop_impression();

-- A memory needs evidence, and takes its time and confidence from it. Where some evidence is
-- confirmed, only that dates the memory: outside text cannot make an old value the newest.
CREATE FUNCTION require_evidence() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF EXISTS (SELECT FROM memories WHERE id = NEW.id)
    AND NOT EXISTS (SELECT FROM memory_evidence WHERE memory_id = NEW.id) THEN
        RAISE check_violation USING MESSAGE = 'a memory needs a source event';
    END IF;
    RETURN NULL;
END $$;
CREATE CONSTRAINT TRIGGER has_evidence AFTER INSERT ON memories INITIALLY DEFERRED
FOR EACH ROW EXECUTE FUNCTION require_evidence();

CREATE FUNCTION follow_evidence() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    memory uuid;
    total record;
BEGIN
    IF TG_OP = 'DELETE' AND OLD.user_id = {CURRENT_USER}
    AND NOT EXISTS (SELECT FROM events WHERE id = OLD.event_id) THEN
        INSERT INTO memory_tombstones VALUES (OLD.user_id, OLD.origin)
        ON CONFLICT DO NOTHING;
    END IF;
    FOR memory IN SELECT OLD.memory_id UNION SELECT NEW.memory_id LOOP
        CONTINUE WHEN memory IS NULL;
        SELECT bool_or(confirmed) AS confirmed, max(confidence) AS confidence,
               coalesce(max(stated_at) FILTER (WHERE confirmed), max(stated_at)) AS latest
        INTO total FROM memory_evidence WHERE memory_id = memory;
        IF total.latest IS NULL THEN
            DELETE FROM memories WHERE id = memory;
        ELSE
            UPDATE memories SET confirmed = total.confirmed, confidence = total.confidence,
                                stated_at = total.latest
            WHERE id = memory;
        END IF;
    END LOOP;
    RETURN NULL;
END $$;
CREATE TRIGGER follow AFTER INSERT OR UPDATE OR DELETE ON memory_evidence
FOR EACH ROW EXECUTE FUNCTION follow_evidence();

-- In a slot, each value gives way to the next in time, unless only the older is confirmed. Then the
-- newer is contested, and waits in the review queue.
CREATE FUNCTION settle_slots() RETURNS trigger LANGUAGE plpgsql AS $$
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
    ) WHERE slot IN (OLD.slot, NEW.slot);
    UPDATE memories m SET contested = NOT confirmed AND superseded_by IS NULL
        AND EXISTS (SELECT FROM memories n WHERE n.slot = m.slot AND n.confirmed)
    WHERE slot IN (OLD.slot, NEW.slot);
    DELETE FROM reviews USING memories m
    WHERE m.slot IN (OLD.slot, NEW.slot) AND subject = m.id
    AND reviews.kind = 'memory_conflict' AND NOT m.contested;
    INSERT INTO reviews
    SELECT gen_random_uuid(), user_id, created_at, 'memory_conflict', id FROM memories
    WHERE slot IN (OLD.slot, NEW.slot) AND contested ON CONFLICT DO NOTHING;
    RETURN NULL;
END $$;
CREATE TRIGGER settle AFTER DELETE OR UPDATE OF slot, stated_at, confirmed, kept_until,
    expires_at, standing, terms, model_label ON memories
FOR EACH ROW EXECUTE FUNCTION settle_slots();
"""
