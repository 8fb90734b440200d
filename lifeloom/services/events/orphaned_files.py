"""Removes files whose row was never committed, or was deleted in a crash or during a backup."""

from datetime import timedelta

from lifeloom.core import clock
from lifeloom.core.app import App
from lifeloom.core.tables import existing_rows

GRACE = timedelta(hours=1)  # a file is written before its row


def delete_orphaned_files(app: App, user_id: int) -> None:
    for owners in app.files.owners(user_id, written_before=clock.now() - GRACE):
        with app.transaction(user_id) as tx:
            kept = existing_rows(tx.driver(), owners)
        for orphan in owners - kept:
            app.files.delete(user_id, orphan)
