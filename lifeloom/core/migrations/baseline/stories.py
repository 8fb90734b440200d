"""Stories and achievements."""

from lifeloom.core.migrations.tables import ROW

SQL = f"""
CREATE TABLE stories ({ROW},
    profile_id uuid NOT NULL REFERENCES profiles ON DELETE CASCADE,
    event_id uuid NOT NULL UNIQUE REFERENCES events ON DELETE CASCADE,
    title bytea NOT NULL,
    text bytea NOT NULL,
    wish bytea NOT NULL,
    world bytea,
    rewrites integer NOT NULL
);
CREATE INDEX ON stories (profile_id, created_at, id);

CREATE TABLE achievements ({ROW},
    profile_id uuid NOT NULL REFERENCES profiles ON DELETE CASCADE,
    story_id uuid NOT NULL REFERENCES stories ON DELETE CASCADE,
    badge text NOT NULL,
    description bytea NOT NULL,
    seen boolean NOT NULL,
    UNIQUE (profile_id, badge)
);
CREATE INDEX ON achievements (story_id);
"""
