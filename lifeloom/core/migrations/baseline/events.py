"""Uploads and events, and the sources that they come from."""

from lifeloom.core.migrations.tables import ROW

SQL = f"""
CREATE TABLE uploads ({ROW},
    digest bytea NOT NULL,
    filename bytea NOT NULL,
    media_type text NOT NULL,
    size bigint NOT NULL,
    occurred_at timestamptz NOT NULL,
    password bytea,
    quiet boolean NOT NULL DEFAULT false,
    is_attachment boolean NOT NULL DEFAULT false,
    UNIQUE (user_id, digest)
);
CREATE INDEX ON uploads (user_id, occurred_at, id);

CREATE TABLE events ({ROW},
    identity bytea NOT NULL,
    fingerprint bytea NOT NULL,
    kind text NOT NULL,
    source bytea NOT NULL,
    source_label bigint NOT NULL,
    external_id bytea NOT NULL,
    title bytea NOT NULL,
    text bytea NOT NULL,
    summary bytea NOT NULL,
    author bytea,
    thread bytea,
    thread_label bigint,
    own_words boolean NOT NULL,
    occurred_at timestamptz NOT NULL,
    upload_id uuid REFERENCES uploads ON DELETE CASCADE,
    pinned boolean NOT NULL DEFAULT false,
    quiet boolean NOT NULL DEFAULT false,
    UNIQUE (user_id, identity)
);
CREATE INDEX ON events (user_id, occurred_at, id);
CREATE INDEX ON events (user_id, kind, occurred_at, id);
CREATE INDEX ON events (source_label, occurred_at, id);
CREATE INDEX ON events (upload_id) WHERE upload_id IS NOT NULL;
CREATE INDEX ON events (user_id, occurred_at, id) WHERE upload_id IS NULL;
CREATE INDEX ON events (user_id, created_at) WHERE NOT quiet;

CREATE TABLE screenshots ({ROW},
    width integer NOT NULL,
    height integer NOT NULL,
    pages integer NOT NULL,
    lines bytea NOT NULL,
    analysis bytea,
    FOREIGN KEY (id) REFERENCES uploads ON DELETE CASCADE
);

CREATE TABLE upload_links ({ROW},
    upload_id uuid NOT NULL REFERENCES uploads ON DELETE CASCADE,
    event_id uuid NOT NULL REFERENCES events ON DELETE CASCADE,
    role text NOT NULL,
    UNIQUE (upload_id, event_id)
);
CREATE INDEX ON upload_links (event_id);

CREATE TABLE sources ({ROW},
    kind text NOT NULL,
    name bytea NOT NULL,
    config bytea NOT NULL,
    revision integer NOT NULL,
    cursor bytea NOT NULL,
    paused boolean NOT NULL,
    next_sync_at timestamptz,
    succeeded_at timestamptz,
    received_at timestamptz,
    received integer NOT NULL,
    failures integer NOT NULL,
    error bytea,
    alerted boolean NOT NULL
);

CREATE TABLE source_items ({ROW},
    source_id uuid NOT NULL REFERENCES sources ON DELETE CASCADE,
    digest bytea NOT NULL,
    key bytea NOT NULL,
    version bytea NOT NULL,
    event_id uuid REFERENCES events ON DELETE SET NULL,
    UNIQUE (source_id, digest)
);
CREATE INDEX ON source_items (event_id);

CREATE TABLE unread_items ({ROW},
    source_id uuid NOT NULL REFERENCES sources ON DELETE CASCADE,
    digest bytea NOT NULL,
    key bytea NOT NULL,
    error bytea NOT NULL,
    wants_retry boolean NOT NULL,
    UNIQUE (source_id, digest)
);

CREATE TABLE mails ({ROW},
    digest bytea NOT NULL,
    event_id uuid REFERENCES events ON DELETE SET NULL,
    source_id uuid REFERENCES sources ON DELETE SET NULL,
    UNIQUE (user_id, digest)
);
CREATE INDEX ON mails (event_id);
CREATE INDEX ON mails (source_id);

CREATE TABLE app_questions ({ROW},
    digest bytea NOT NULL,
    answered_at timestamptz,
    delivered boolean NOT NULL,
    UNIQUE (user_id, digest)
);

CREATE TABLE appointments ({ROW},
    event_id uuid NOT NULL UNIQUE REFERENCES events ON DELETE CASCADE,
    uid_label bigint NOT NULL,
    is_invitation boolean NOT NULL,
    starts_at timestamptz,
    ends_at timestamptz,
    parts bytea NOT NULL,
    form bytea
);
CREATE INDEX ON appointments (user_id, ends_at, starts_at) INCLUDE (uid_label);
CREATE INDEX ON appointments (user_id, uid_label);

CREATE TABLE vault_notes ({ROW},
    event_id uuid NOT NULL UNIQUE REFERENCES events ON DELETE CASCADE,
    names bigint[] NOT NULL,
    links bigint[] NOT NULL
);
CREATE INDEX ON vault_notes (user_id);
"""
