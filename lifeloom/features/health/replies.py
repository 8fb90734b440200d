"""Keeps what services sent, one body for each kind and day."""

import json
from collections.abc import Mapping
from datetime import date
from typing import Any
from uuid import UUID

from sqlalchemy.dialects.postgresql import insert
from sqlmodel import col, select

from lifeloom.core.app import Tx
from lifeloom.features.health.models import Reply


def body_of(tx: Tx, provider: UUID, kind: str, day: date) -> Any:
    query = select(Reply.body).where(Reply.provider == provider, Reply.kind == kind)
    return tx.exec(query.where(Reply.day == day)).first()


def days_with(tx: Tx, provider: UUID, kind: str, start: date, end: date) -> list[date]:
    query = select(col(Reply.day)).where(Reply.provider == provider, Reply.kind == kind)
    return list(tx.exec(query.where(col(Reply.day).between(start, end))))


def keep(tx: Tx, provider: UUID, kind: str, bodies: Mapping[date, Any]) -> dict[date, Any]:
    """Returns those that are new or different."""
    if not bodies:
        return {}
    rows = [
        Reply(
            user_id=tx.user_id,
            provider=provider,
            kind=kind,
            day=day,
            digest=tx.digest("health reply", json.dumps(body, sort_keys=True)),
        ).model_dump()
        | {"body": body}
        for day, body in bodies.items()
    ]
    statement = insert(Reply)
    upsert = statement.on_conflict_do_update(
        index_elements=["user_id", "day", "kind", "provider"],
        set_={name: statement.excluded[name] for name in ("digest", "body", "created_at")},
        where=col(Reply.digest) != statement.excluded.digest,
    )
    changed = tx.connection().execute(upsert.returning(col(Reply.day)), rows).scalars()
    return {day: bodies[day] for day in changed}
