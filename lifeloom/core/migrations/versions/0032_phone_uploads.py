"""An upload says whether only phones sent it."""

from alembic import op

from lifeloom.core.migrations.rewriting import each_user

revision = "0032"
down_revision = "0031"


def upgrade() -> None:
    op.execute("ALTER TABLE uploads ADD is_from_phones boolean NOT NULL DEFAULT false")
    for user in each_user():
        versions = user.connection.execute(
            "SELECT version FROM source_items JOIN sources ON sources.id = source_id "
            "WHERE kind = 'phone' AND event_id IS NULL"
        )
        upload_ids = list(filter(None, (user.open_text(each) for (each,) in versions)))
        user.connection.execute(
            "UPDATE uploads SET is_from_phones = true WHERE id = ANY(%s::uuid[])", [upload_ids]
        )
