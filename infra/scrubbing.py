"""Wipes what the embedded PostgreSQL keeps of rows as they were before a migration.

A migration that seals a column writes its table anew, but the clear values stay in the planner's
old statistics and in the write-ahead log, whose files are reused and never emptied.
"""

from infra.layout import Layout
from lifeloom.core.database import connect_as_given
from lifeloom.core.durable_files import write_durably
from lifeloom.core.schema import REVISIONS

_NEWEST_LOG = "SELECT max(name) FROM pg_ls_waldir()"
_FILL_LOG = "SELECT pg_logical_emit_message(false, 'scrub', ''), pg_walfile_name(pg_switch_wal())"


def scrub(home: Layout, url: str) -> None:
    """Once for each revision of the schema. If it is cut short, the next start does it again."""
    done = home.postgres / f"scrubbed-{REVISIONS[-1]}"
    if done.exists():
        return
    with connect_as_given(url.replace("//lifeloom@", "//postgres@")) as connection:
        connection.execute("VACUUM FULL pg_statistic")
        connection.execute(_FILL_LOG)
        connection.execute("CHECKPOINT")  # deletes the earlier files, or queues them for reuse
        [(newest,)] = connection.execute(_NEWEST_LOG)
        while connection.execute(_FILL_LOG).fetchall()[0][1] < newest:  # fills one with zeros
            pass
        connection.execute("CHECKPOINT")
    write_durably(done, b"")
