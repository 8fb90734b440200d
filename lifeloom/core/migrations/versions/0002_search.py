"""The search index."""

from alembic import op

from lifeloom.core.migrations.tables import protect

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.execute(
        """
        CREATE TABLE postings (
            term bigint NOT NULL,
            event_id uuid NOT NULL REFERENCES events ON DELETE CASCADE,
            user_id integer NOT NULL,
            frequency integer NOT NULL,
            PRIMARY KEY (term, event_id)
        );
        CREATE INDEX ON postings (event_id)
        """
    )
    protect("postings")
