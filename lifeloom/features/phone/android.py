"""Screenshots from the Evatar Android app."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import IO
from uuid import UUID

from lifeloom.core import clock
from lifeloom.core.app import Tx
from lifeloom.features.phone.connector import heard_from, phone_of
from lifeloom.features.phone.sync_marks import Mark
from lifeloom.services.intake import uploads
from lifeloom.services.sources import items
from lifeloom.services.sources.models import Source

MAX_DEVICES = 20  # that share one token


@dataclass(frozen=True)
class Photo:
    device_id: str
    media_id: int  # 0 for a shared picture, which has none
    taken: int  # milliseconds
    filename: str


@contextmanager
def _mark(phone: Source, device_id: str) -> Iterator[Mark]:
    """`phone` is locked."""
    mark = Mark.model_validate(phone.cursor.get(device_id, {}))
    yield mark
    others = [each for each in phone.cursor.items() if each[0] != device_id]
    phone.cursor = dict(others[-MAX_DEVICES:]) | {device_id: mark.model_dump()}
    phone.succeeded_at = clock.now()


def report_mark(tx: Tx, token_id: UUID, device_id: str) -> Mark:
    with _mark(phone_of(tx, token_id, lock=True), device_id) as mark:
        mark.report(clock.now().timestamp())
    return mark


def set_mark(tx: Tx, token_id: UUID, device_id: str, since: int) -> None:
    with _mark(phone_of(tx, token_id, lock=True), device_id) as mark:
        mark.reported = mark.newest = min(since, int(clock.now().timestamp() * 1000))
        mark.candidate = 0


def take_photo(tx: Tx, token_id: UUID, photo: Photo, file: IO[bytes]) -> tuple[int, bool]:
    """A number for the app, and whether the picture is new. One sent before is not even read."""
    key = f"{photo.device_id} {photo.media_id} {photo.taken}"
    phone, is_new = phone_of(tx, token_id, lock=True), False
    with _mark(phone, photo.device_id) as mark:
        is_known = bool(photo.media_id and items.known(tx, token_id, [key]))
        if not is_known:
            taken = datetime.fromtimestamp(photo.taken / 1000, UTC)
            accepted = uploads.accept(tx, photo.filename, file, taken, is_from_phones=True)
            is_new = not accepted.duplicate
            held = str(accepted.id)
            items.remember(tx, token_id, [items.Item(key if photo.media_id else held, held)])
        if photo.media_id:
            mark.note_upload(photo.taken, clock.now().timestamp(), is_new=not is_known)
    heard_from(tx, phone, is_new)
    return mark.total, is_new
