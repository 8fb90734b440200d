"""Inserts many rows in one statement, replacing those that are there already."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from sqlalchemy.dialects.postgresql import insert

from lifeloom.core import clock
from lifeloom.core.app import Tx
from lifeloom.core.columns import Row, new_id


def upsert(
    tx: Tx,
    table: type[Row],
    rows: Iterable[Mapping[str, Any]],
    on: Sequence[str],
    renew: Collection[str],
) -> None:
    """Fills in what every `Row` has. A row that is equal `on` a unique key gets only `renew`."""
    shared, statement = {"user_id": tx.user_id, "created_at": clock.now()}, insert(table)
    renewed = {name: statement.excluded[name] for name in renew}
    if values := [{"id": new_id(), **shared, **row} for row in rows]:
        tx.connection().execute(statement.on_conflict_do_update(None, on, set_=renewed), values)
