"""The hourly run reads a long event in parts, and keeps its place."""

from alembic import op

revision = "0025"
down_revision = "0024"


def upgrade() -> None:
    op.execute("ALTER TABLE unreasoned ADD read_to integer NOT NULL DEFAULT 0")
