"""An event names its recipients, and says whether it is an advert."""

from alembic import op

revision = "0019"
down_revision = "0018"


def upgrade() -> None:
    op.execute(
        "ALTER TABLE events ADD recipients bytea, ADD is_advert boolean NOT NULL DEFAULT false"
    )
