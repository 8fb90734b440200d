"""Conversations, their checkpoints, approvals, the audit log and to-dos."""

from alembic import op

from lifeloom.core.migrations.tables import create_rows, protect

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    create_rows("conversations", "title bytea NOT NULL, updated_at timestamptz NOT NULL")
    create_rows(
        "messages",
        """
        conversation_id uuid NOT NULL REFERENCES conversations ON DELETE CASCADE,
        role text NOT NULL,
        content bytea NOT NULL,
        state text NOT NULL,
        steps bytea,
        citations bytea,
        upload_ids uuid[] NOT NULL,
        approval_ids uuid[] NOT NULL,
        action_ids uuid[] NOT NULL
        """,
    )
    create_rows(
        "approvals",
        """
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
        reported boolean NOT NULL
        """,
    )
    create_rows(
        "audit_entries",
        """
        tool bytea NOT NULL,
        level smallint,
        door text NOT NULL,
        arguments bytea NOT NULL,
        outcome text NOT NULL,
        detail bytea NOT NULL,
        conversation_id uuid REFERENCES conversations ON DELETE SET NULL,
        undo bytea,
        undone_at timestamptz
        """,
    )
    create_rows("todos", "title bytea NOT NULL, due_at timestamptz, done_at timestamptz")
    op.execute(
        """
        CREATE INDEX ON conversations (user_id, updated_at, id);
        CREATE INDEX ON messages (conversation_id, created_at, id);
        CREATE INDEX ON approvals (user_id, status, created_at, id);
        CREATE INDEX ON approvals (conversation_id);
        CREATE INDEX ON audit_entries (user_id, created_at, id);
        CREATE INDEX ON audit_entries (conversation_id);
        CREATE INDEX ON todos (user_id, created_at, id)
        """
    )
    _checkpoints()


def _checkpoints() -> None:
    """The tables of langgraph-checkpoint-postgres 3.3, each with a user and a message added."""
    tables = {
        "checkpoints": """
            checkpoint_id text NOT NULL, parent_checkpoint_id text, type text,
            checkpoint jsonb NOT NULL, metadata jsonb NOT NULL DEFAULT '{}',
            PRIMARY KEY (thread_id, checkpoint_ns, checkpoint_id)
        """,
        "checkpoint_blobs": """
            channel text NOT NULL, version text NOT NULL, type text NOT NULL, blob bytea,
            PRIMARY KEY (thread_id, checkpoint_ns, channel, version)
        """,
        "checkpoint_writes": """
            checkpoint_id text NOT NULL, task_id text NOT NULL, idx integer NOT NULL,
            channel text NOT NULL, type text, blob bytea NOT NULL,
            task_path text NOT NULL DEFAULT '',
            PRIMARY KEY (thread_id, checkpoint_ns, checkpoint_id, task_id, idx)
        """,
    }
    for table, columns in tables.items():
        op.execute(
            f"""
            CREATE TABLE {table} (
                user_id integer NOT NULL DEFAULT current_setting('lifeloom.user_id')::integer
                    REFERENCES users ON DELETE CASCADE,
                thread_id text NOT NULL,
                message_id uuid GENERATED ALWAYS AS (thread_id::uuid) STORED
                    REFERENCES messages ON DELETE CASCADE,
                checkpoint_ns text NOT NULL DEFAULT '',
                {columns}
            );
            CREATE INDEX ON {table} (message_id)
            """
        )
        protect(table)
