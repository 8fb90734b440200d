"""Each user's storage is counted, and every source that holds an item is known."""

from functools import partial

from alembic import op

from lifeloom.core.columns import new_id
from lifeloom.core.migrations.rewriting import StoredUser, each_user
from lifeloom.core.migrations.tables import create_rows

revision = "0021"
down_revision = "0020"

# What a row counts for. An event's thousand bytes stand for its other columns and its indexes.
_SIZES = {
    "uploads": "size",
    "unread_items": "size",
    "events": "1000 + octet_length(title) + octet_length(text) + octet_length(summary)",
    "health_replies": "octet_length(body)",
}
# A user's rows add up to their use. A transaction takes one that no other holds, and never waits.
_ADD = """
    CREATE FUNCTION add_storage_use(owner integer, change bigint) RETURNS void
    LANGUAGE plpgsql AS $$
    BEGIN
        IF change = 0 THEN RETURN; END IF;
        UPDATE storage_use SET bytes = bytes + change WHERE id = (
            SELECT id FROM storage_use WHERE user_id = owner LIMIT 1 FOR UPDATE SKIP LOCKED);
        IF NOT FOUND THEN
            INSERT INTO storage_use
            SELECT gen_random_uuid(), id, now(), change FROM users WHERE id = owner;
        END IF;
        change := change + coalesce(nullif(current_setting('lifeloom.added', true), '')::bigint, 0);
        PERFORM set_config('lifeloom.added', change::text, true);
    END $$
"""
_COUNT = """
    CREATE FUNCTION count_{table}() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN
        IF TG_OP = 'INSERT' THEN
            PERFORM add_storage_use(user_id, sum({size})::bigint) FROM added GROUP BY user_id;
        ELSIF TG_OP = 'DELETE' THEN
            PERFORM add_storage_use(user_id, -sum({size})::bigint) FROM gone GROUP BY user_id;
        ELSE
            PERFORM add_storage_use(user_id, sum(change)::bigint) FROM (
                SELECT user_id, {size} AS change FROM added
                UNION ALL SELECT user_id, -({size}) FROM gone) changes GROUP BY user_id;
        END IF;
        RETURN NULL;
    END $$
"""
_ROWS = {
    "INSERT": "NEW TABLE AS added",
    "DELETE": "OLD TABLE AS gone",
    "UPDATE": "OLD TABLE AS gone NEW TABLE AS added",
}


def upgrade() -> None:
    op.execute("ALTER TABLE unread_items ADD size bigint NOT NULL DEFAULT 0")
    op.execute("ALTER TABLE source_items ALTER source_id DROP NOT NULL, ADD place bytea")
    op.execute("CREATE INDEX ON source_items (place) WHERE place IS NOT NULL")
    create_rows("storage_use", "bytes bigint NOT NULL")
    op.execute("CREATE INDEX ON storage_use (user_id)")
    op.execute(_ADD)
    sizes = {table: f"coalesce({size}, 0)" for table, size in _SIZES.items()}
    for table, size in sizes.items():
        op.execute(_COUNT.format(table=table, size=size))
        for change, rows in _ROWS.items():
            op.execute(
                f"CREATE TRIGGER count_{change} AFTER {change} ON {table} REFERENCING {rows} "
                "FOR EACH STATEMENT WHEN (current_setting('lifeloom.erasing', true) "
                f"IS DISTINCT FROM 'on') EXECUTE FUNCTION count_{table}()"
            )
    for user in each_user():
        for table, size in sizes.items():
            total = f"add_storage_use(user_id, sum({size})::bigint)"
            user.connection.execute(f"SELECT {total} FROM {table} GROUP BY user_id")
        _list_mail_as_items(user)
    op.execute("ALTER TABLE mails DROP source_id")


def _list_mail_as_items(user: StoredUser) -> None:
    """Only a mail's first holder was known, so an account that may share mail is read again."""
    connection = user.connection
    mails = connection.execute(
        "SELECT source_id, encode(digest, 'hex'), event_id FROM mails "
        "WHERE source_id IS NOT NULL AND event_id IS NOT NULL"
    )
    digest, seal = partial(user.keyring.digest, f"source item:{user.id}"), user.seal_text
    connection.cursor().executemany(
        "INSERT INTO source_items VALUES (%s, %s, now(), %s, %s, %s, %s, %s)",
        (
            (new_id(), user.id, source, digest(key), seal(key), seal(""), event)
            for source, key, event in mails
        ),
    )
    connection.execute(
        "UPDATE sources SET cursor = %s WHERE kind IN ('imap', 'outlook') AND EXISTS ("
        "SELECT FROM mails WHERE event_id IS NOT NULL AND source_id IS DISTINCT FROM sources.id)",
        [user.seal_json({})],
    )
