"""Health: daily readings, workouts, raw replies, records of syncs, and logs."""

from lifeloom.core.migrations.tables import ROW

_PROVIDED = """
    provider uuid NOT NULL,
    origin smallint NOT NULL,
    upload_id uuid REFERENCES uploads ON DELETE CASCADE,
    event_id uuid NOT NULL REFERENCES events ON DELETE CASCADE,
    day date NOT NULL
"""

SQL = f"""
CREATE TABLE health_readings ({ROW},
    {_PROVIDED},
    metric text NOT NULL,
    value double precision NOT NULL,
    curve jsonb,
    UNIQUE (user_id, metric, day, provider)
);
CREATE INDEX ON health_readings (user_id, day);
CREATE INDEX ON health_readings (user_id, metric, day DESC, origin, created_at DESC)
INCLUDE (value);
CREATE INDEX ON health_readings (event_id);
CREATE INDEX ON health_readings (upload_id);

CREATE TABLE health_workouts ({ROW},
    {_PROVIDED},
    sport bytea NOT NULL,
    name bytea NOT NULL,
    started_at timestamptz NOT NULL,
    duration_seconds double precision NOT NULL,
    elapsed_seconds double precision,
    distance_meters double precision,
    ascent_meters double precision,
    calories double precision,
    average_heart_rate double precision,
    max_heart_rate double precision,
    UNIQUE (user_id, started_at, provider)
);
CREATE INDEX ON health_workouts (event_id);
CREATE INDEX ON health_workouts (upload_id);

CREATE TABLE health_replies ({ROW},
    provider uuid NOT NULL,
    kind text NOT NULL,
    day date NOT NULL,
    digest bytea NOT NULL,
    body bytea,
    UNIQUE (user_id, day, kind, provider)
);

CREATE TABLE health_syncs ({ROW},
    source_id uuid NOT NULL REFERENCES sources ON DELETE CASCADE,
    status text NOT NULL,
    finished_at timestamptz,
    requests integer NOT NULL,
    changed integer NOT NULL,
    failed_kinds text[] NOT NULL,
    reason bytea
);
CREATE INDEX ON health_syncs (source_id);

CREATE TABLE health_logs ({ROW},
    kind text NOT NULL,
    text bytea NOT NULL,
    amount double precision,
    unit bytea NOT NULL,
    occurred_at timestamptz NOT NULL,
    ended_at timestamptz,
    upload_id uuid REFERENCES uploads ON DELETE SET NULL,
    event_id uuid REFERENCES events ON DELETE CASCADE,
    noticed_in uuid REFERENCES messages ON DELETE CASCADE
);
CREATE INDEX ON health_logs (user_id, occurred_at);
CREATE INDEX ON health_logs (event_id);
CREATE INDEX ON health_logs (upload_id);
CREATE INDEX ON health_logs (noticed_in);
CREATE TRIGGER drop_reviews AFTER DELETE ON health_logs
FOR EACH ROW EXECUTE FUNCTION drop_reviews();

CREATE TABLE health_reports ({ROW},
    note_id uuid NOT NULL UNIQUE REFERENCES notes ON DELETE CASCADE,
    monday date NOT NULL
);
"""
