"""One event may have several holders: sources, and uploaded files. It goes with the last."""

from collections.abc import Iterable
from itertools import batched
from uuid import UUID

from lifeloom.core.app import Tx
from lifeloom.services.events import stream
from lifeloom.services.events.models import Upload

_TO_ANOTHER_FILE = """
    UPDATE events e SET upload_id = (
        SELECT upload_id FROM upload_links WHERE event_id = e.id AND role = 'repeat'
        AND upload_id IS DISTINCT FROM e.upload_id ORDER BY id LIMIT 1)
    WHERE id = ANY(%s::uuid[])
"""
_IN_ANOTHER_FILE = """EXISTS (SELECT FROM upload_links WHERE event_id = e.id AND role = 'repeat'
    AND upload_id IS DISTINCT FROM e.upload_id)"""


def only_in(tx: Tx, source_id: UUID, event_ids: Iterable[UUID | None]) -> list[UUID]:
    """Those of a source's events that no other connected source has."""
    tx.lock_events()
    query = (
        "SELECT event FROM unnest(%s::uuid[]) event WHERE NOT EXISTS ("
        "SELECT FROM source_items WHERE event_id = event AND source_id <> %s)"
    )
    return list(tx.sql(query, list(filter(None, event_ids)), source_id).scalars())


def erase_source(tx: Tx, source_id: UUID) -> None:
    """Delete what only this source holds. What a source that was removed earlier left stays too."""
    tx.lock_events()
    alone = tx.sql(
        f"SELECT e.id, {_IN_ANOTHER_FILE} FROM source_items own JOIN events e ON e.id = event_id "
        "WHERE source_id = %s AND upload_id IS NULL AND NOT EXISTS (SELECT FROM source_items "
        "WHERE event_id = e.id AND source_id IS DISTINCT FROM own.source_id)",
        source_id,
    ).all()
    tx.sql(_TO_ANOTHER_FILE, [event_id for event_id, is_in_file in alone if is_in_file])
    for event_ids in batched((event_id for event_id, is_in_file in alone if not is_in_file), 2000):
        _forget_mail(tx, event_ids)
        stream.delete_events(tx, event_ids)


def remove_upload(tx: Tx, upload_id: UUID) -> None:
    """A mailbox leaves the mail that others hold. Any other file is the very thing to delete."""
    if tx.need(Upload, upload_id).media_type == "application/mbox":
        tx.need(Upload, upload_id, lock=True)  # as its import does
        tx.lock_events()
        shared = tx.sql(
            f"SELECT id FROM events e WHERE upload_id = %s AND ({_IN_ANOTHER_FILE} "
            "OR EXISTS (SELECT FROM source_items WHERE event_id = e.id))",
            upload_id,
        )
        tx.sql(_TO_ANOTHER_FILE, list(shared.scalars()))
        _forget_mail(tx, stream.event_ids_of(tx, [upload_id])[upload_id])
    stream.delete_upload(tx, upload_id)


def _forget_mail(tx: Tx, event_ids: Iterable[UUID]) -> None:
    """Unlike a mail that the user picks out to delete, these come back with any account."""
    tx.sql("DELETE FROM mails WHERE event_id = ANY(%s::uuid[])", list(event_ids))
