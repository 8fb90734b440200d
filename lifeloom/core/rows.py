"""Look-ups that suit any table."""

from collections.abc import Sequence
from uuid import UUID

from sqlmodel import col, select

from lifeloom.core.app import Tx
from lifeloom.core.columns import Row


def by_id[R: Row](tx: Tx, table: type[R], ids: Sequence[UUID]) -> dict[UUID, R]:
    """Those that still exist."""
    query = select(table).where(col(table.id).in_(ids))
    return {row.id: row for row in tx.exec(query)} if ids else {}


def has_any(tx: Tx, table: type[Row]) -> bool:
    return tx.exec(select(table.id).limit(1)).first() is not None
