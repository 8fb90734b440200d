"""Conversations, their checkpoints, approvals, the audit log and outside MCP servers."""

from lifeloom.core.migrations.tables import ROW

_THREAD = """
    user_id integer NOT NULL DEFAULT current_setting('lifeloom.user_id')::integer
        REFERENCES users ON DELETE CASCADE,
    thread_id text NOT NULL,
    message_id uuid GENERATED ALWAYS AS (thread_id::uuid) STORED
        REFERENCES messages ON DELETE CASCADE,
    checkpoint_ns text NOT NULL DEFAULT ''
"""

SQL = f"""
CREATE TABLE conversations ({ROW},
    title bytea NOT NULL,
    updated_at timestamptz NOT NULL
);
CREATE INDEX ON conversations (user_id, updated_at, id);

CREATE TABLE messages ({ROW},
    conversation_id uuid NOT NULL REFERENCES conversations ON DELETE CASCADE,
    role text NOT NULL,
    content bytea NOT NULL,
    state text NOT NULL,
    steps bytea,
    citations bytea,
    upload_ids uuid[] NOT NULL,
    approval_ids uuid[] NOT NULL,
    action_ids uuid[] NOT NULL,
    key bytea,
    answers uuid,
    follows uuid
);
CREATE INDEX ON messages (conversation_id, created_at, id);
CREATE UNIQUE INDEX ON messages (key) WHERE key IS NOT NULL;
CREATE UNIQUE INDEX ON messages (answers) WHERE answers IS NOT NULL;
CREATE INDEX ON messages (follows) WHERE follows IS NOT NULL;

CREATE TABLE approvals ({ROW},
    tool text NOT NULL,
    arguments bytea NOT NULL,
    preview bytea NOT NULL,
    status text NOT NULL,
    door text NOT NULL,
    conversation_id uuid REFERENCES conversations ON DELETE SET NULL,
    message_id uuid,
    expires_at timestamptz NOT NULL,
    decided_at timestamptz,
    edited boolean NOT NULL,
    outcome bytea,
    reported boolean NOT NULL,
    barred uuid[] NOT NULL DEFAULT '{{}}'
);
CREATE INDEX ON approvals (user_id, status, created_at, id);
CREATE INDEX ON approvals (conversation_id);

CREATE TABLE audit_entries ({ROW},
    tool bytea NOT NULL,
    level smallint,
    door text NOT NULL,
    arguments bytea NOT NULL,
    outcome text NOT NULL,
    detail bytea NOT NULL,
    conversation_id uuid REFERENCES conversations ON DELETE SET NULL,
    undo bytea,
    undone_at timestamptz
);
CREATE INDEX ON audit_entries (user_id, created_at, id);
CREATE INDEX ON audit_entries (conversation_id);

CREATE TABLE mcp_servers ({ROW},
    number integer NOT NULL,
    name bytea NOT NULL,
    target bytea NOT NULL,
    tools bytea NOT NULL,
    checked_at timestamptz NOT NULL,
    error bytea,
    UNIQUE (user_id, number)
);

-- The tables of langgraph-checkpoint-postgres 3.3, each with a user and a message added.
CREATE TABLE checkpoints ({_THREAD},
    checkpoint_id text NOT NULL, parent_checkpoint_id text, type text,
    checkpoint jsonb NOT NULL, metadata jsonb NOT NULL DEFAULT '{{}}',
    PRIMARY KEY (thread_id, checkpoint_ns, checkpoint_id)
);
CREATE INDEX ON checkpoints (message_id);

CREATE TABLE checkpoint_blobs ({_THREAD},
    channel text NOT NULL, version text NOT NULL, type text NOT NULL, blob bytea,
    PRIMARY KEY (thread_id, checkpoint_ns, channel, version)
);
CREATE INDEX ON checkpoint_blobs (message_id);

CREATE TABLE checkpoint_writes ({_THREAD},
    checkpoint_id text NOT NULL, task_id text NOT NULL, idx integer NOT NULL,
    channel text NOT NULL, type text, blob bytea NOT NULL,
    task_path text NOT NULL DEFAULT '',
    PRIMARY KEY (thread_id, checkpoint_ns, checkpoint_id, task_id, idx)
);
CREATE INDEX ON checkpoint_writes (message_id);
"""
