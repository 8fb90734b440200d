"""Removes files whose upload was never committed, or was deleted just before a crash."""

from datetime import timedelta

from sqlmodel import col, select

from lifeloom.core import clock
from lifeloom.core.app import App
from lifeloom.events.models import Upload

GRACE = timedelta(hours=1)  # a file is written before its row


def delete_orphaned_files(app: App, user_id: int) -> None:
    for owners in app.files.owners(user_id, written_before=clock.now() - GRACE):
        with app.transaction(user_id) as tx:
            kept = set(tx.exec(select(Upload.id).where(col(Upload.id).in_(owners))))
        for orphan in owners - kept:
            app.files.delete(user_id, orphan)
