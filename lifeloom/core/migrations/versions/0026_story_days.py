"""A story and its badges keep the day on which it was told."""

from alembic import op

from lifeloom.core.migrations.rewriting import each_user

revision = "0026"
down_revision = "0025"

_TABLES = ("stories", "achievements")


def upgrade() -> None:
    for table in _TABLES:
        op.execute(f"ALTER TABLE {table} ADD day date NOT NULL DEFAULT 'epoch'")
        op.execute(f"ALTER TABLE {table} ALTER day DROP DEFAULT")
    for user in each_user():
        for story_id, told_at in user.connection.execute("SELECT id, created_at FROM stories"):
            day = told_at.astimezone(user.zone).date()
            user.connection.execute("UPDATE stories SET day = %s WHERE id = %s", [day, story_id])
        user.connection.execute(
            "UPDATE achievements SET day = stories.day FROM stories WHERE stories.id = story_id"
        )
