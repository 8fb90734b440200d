"""Notes by their serial number, for the Android app, which takes no other ids."""

from collections.abc import Sequence
from uuid import UUID

from sqlalchemy import Integer, column, tuple_
from sqlmodel import col, select

from lifeloom.core.app import Tx
from lifeloom.core.errors import gone
from lifeloom.services.feed.models import Note

_NUMBER = column("number", Integer)  # the database counts
_ORDER = (col(Note.pinned), col(Note.created_at), _NUMBER)


def list_notes(tx: Tx, after: int, limit: int, category: str) -> Sequence[tuple[Note, int]]:
    """The pinned first, then the newest. A digest counts as a report."""
    query = select(Note, _NUMBER).where(~col(Note.dismissed))
    if category:
        wanted = ["report", "digest"] if category == "report" else [category]
        query = query.where(col(Note.category).in_(wanted))
    if after:
        last = tx.exec(select(*_ORDER).where(after == _NUMBER)).first()
        query = query.where(tuple_(*_ORDER) < tuple(last) if last else after > _NUMBER)
    return tx.exec(query.order_by(*(each.desc() for each in _ORDER)).limit(limit)).all()


def id_of(tx: Tx, number: int) -> UUID:
    if note_id := tx.exec(select(Note.id).where(number == _NUMBER)).first():
        return note_id
    raise gone()
