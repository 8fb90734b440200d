"""Bots, their chats, and the messages that come and go."""

from lifeloom.core.migrations.tables import ROW

_BOT = "bot_id uuid NOT NULL REFERENCES bots ON DELETE CASCADE"

SQL = f"""
CREATE TABLE bots ({ROW},
    kind text NOT NULL,
    identity bigint NOT NULL UNIQUE,
    name bytea NOT NULL,
    credentials bytea NOT NULL,
    revision integer NOT NULL,
    state text NOT NULL,
    state_since timestamptz NOT NULL,
    error bytea
);

CREATE TABLE link_codes ({ROW},
    {_BOT},
    label bigint NOT NULL UNIQUE,
    expires_at timestamptz NOT NULL
);
CREATE INDEX ON link_codes (bot_id);

CREATE TABLE chats ({ROW},
    {_BOT},
    kind text NOT NULL,
    account bigint NOT NULL,
    direct_id uuid REFERENCES chats ON DELETE CASCADE,
    label bigint NOT NULL,
    remote_id bytea NOT NULL,
    name bytea NOT NULL,
    is_group boolean NOT NULL,
    is_allowed boolean NOT NULL,
    notifies boolean NOT NULL,
    UNIQUE (account, label)
);
CREATE UNIQUE INDEX ON chats (account) WHERE NOT is_group;
CREATE INDEX ON chats (bot_id);
CREATE INDEX ON chats (direct_id);

CREATE TABLE threads ({ROW},
    chat_id uuid NOT NULL REFERENCES chats ON DELETE CASCADE,
    label bigint NOT NULL,
    conversation_id uuid REFERENCES conversations ON DELETE SET NULL,
    UNIQUE (chat_id, label)
);
CREATE INDEX ON threads (conversation_id);

CREATE TABLE incoming ({ROW},
    {_BOT},
    label bigint NOT NULL UNIQUE,
    account bigint NOT NULL,
    kind text NOT NULL,
    written_at timestamptz NOT NULL,
    thread_id uuid REFERENCES threads ON DELETE CASCADE,
    address bytea,
    content bytea,
    upload_ids uuid[] NOT NULL,
    question_id uuid
);
CREATE INDEX ON incoming (bot_id, created_at);
CREATE INDEX ON incoming (thread_id);
CREATE INDEX ON incoming (thread_id, written_at, id) WHERE content IS NOT NULL;
CREATE INDEX ON incoming (account, kind, created_at);
CREATE INDEX ON incoming (question_id);

CREATE TABLE outgoing ({ROW},
    {_BOT},
    chat_id uuid REFERENCES chats ON DELETE CASCADE,
    chat_label bigint NOT NULL,
    series bigint NOT NULL,
    part integer NOT NULL,
    address bytea NOT NULL,
    content bytea,
    words bigint NOT NULL,
    is_push boolean NOT NULL,
    state text NOT NULL,
    due_at timestamptz NOT NULL,
    failures integer NOT NULL,
    is_repeat boolean NOT NULL,
    first_tried_at timestamptz,
    sent_at timestamptz,
    error bytea,
    approval_id uuid REFERENCES approvals ON DELETE CASCADE,
    stage text,
    handle bytea NOT NULL,
    UNIQUE (series, part)
);
CREATE INDEX ON outgoing (bot_id, state, chat_label, id);
CREATE INDEX ON outgoing (bot_id, stage) WHERE stage IS NOT NULL;
CREATE INDEX ON outgoing (chat_label, sent_at);
CREATE INDEX ON outgoing (chat_id);
CREATE INDEX ON outgoing (approval_id);
"""
