"""Writes readings in bulk. Sealed values cannot be compared in SQL, so that happens here."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any
from uuid import UUID

from sqlmodel import col, select

from lifeloom.core import clock
from lifeloom.core.app import Tx
from lifeloom.core.columns import SealedJSON, SealedNumber, new_id
from lifeloom.features.health.findings import Findings
from lifeloom.features.health.models import Curve, Provider, Reading

_UPSERT = """
    INSERT INTO health_readings AS old
        (id, user_id, created_at, provider, origin, upload_id, event_id, day, metric, value, curve)
    SELECT id, %s, %s, %s, %s, %s, event_id, day, metric, value, curve
    FROM unnest(%b::uuid[], %b::uuid[], %b::date[], %b::text[], %b::bytea[], %b::bytea[])
        AS new (id, event_id, day, metric, value, curve)
    ON CONFLICT (user_id, metric, day, provider) DO UPDATE
    SET value = excluded.value, curve = coalesce(excluded.curve, old.curve),
        created_at = excluded.created_at
"""
_CORRECT = """
    UPDATE health_readings old SET value = new.value, curve = new.curve
    FROM unnest(%b::uuid[], %b::bytea[], %b::bytea[]) AS new (id, value, curve)
    WHERE old.id = new.id
"""
_NUMBER, _JSON = SealedNumber(), SealedJSON()


def write(
    tx: Tx,
    provider: Provider,
    found: Findings,
    days: Mapping[date, Mapping[str, float]],
    events: Mapping[date, UUID],
) -> set[UUID]:
    """Returns the events of the readings that were new or different."""
    stored = _stored(tx, col(Reading.day).in_(days), Reading.provider == provider.id)
    before = {(row.metric, row.day): row for row in stored}
    rows = []
    # By metric, so that the rows of one chart lie together.
    for name, day in sorted((name, day) for day, values in days.items() for name in values):
        value, curve, old = days[day][name], found.curves.get((name, day)), before.get((name, day))
        if old is None or (value, curve or old.curve) != (old.value, old.curve):
            rows.append((new_id(), events[day], day, name, *_sealed(tx, value, curve)))
    if rows:
        shared = tx.user_id, clock.now(), provider.id, int(provider.origin), provider.upload_id
        tx.sql(_UPSERT, *shared, *map(list, zip(*rows, strict=True)))
    return {row[1] for row in rows}


def correct(tx: Tx, right: Mapping[tuple[UUID, str, date], tuple[float, Curve | None]]) -> None:
    """By provider, metric and day. Changes only readings that are there."""
    days, rows = {day for _, _, day in right}, []
    for old in _stored(tx, col(Reading.day).in_(days)) if days else ():
        new = right.get((old.provider, old.metric, old.day))
        if new and new != (old.value, old.curve):
            rows.append((old.id, *_sealed(tx, *new)))
    if rows:
        tx.sql(_CORRECT, *map(list, zip(*rows, strict=True)))


def _stored(tx: Tx, *conditions: Any) -> Sequence[Any]:
    names = "id", "provider", "metric", "day", "value", "curve"
    query = select(*(getattr(Reading, name) for name in names)).where(*conditions)
    return tx.connection().execute(query).all()


def _sealed(tx: Tx, value: float, curve: Curve | None) -> tuple[bytes | None, bytes | None]:
    dialect = tx.app.engine.dialect
    return _NUMBER.process_bind_param(value, dialect), _JSON.process_bind_param(curve, dialect)
