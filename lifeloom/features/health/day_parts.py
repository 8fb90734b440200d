"""Joins a day that is spread over several uploads, whatever their order and overlap."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import date
from typing import Any
from uuid import UUID

from sqlmodel import col, select

from lifeloom.core.app import Tx
from lifeloom.core.upserts import upsert
from lifeloom.features.health import readings
from lifeloom.features.health.daily_totals import LAST_OF_DAY, Tally
from lifeloom.features.health.findings import Findings
from lifeloom.features.health.metrics import METRICS
from lifeloom.features.health.models import DayPart, Origin, Provider


def keep(tx: Tx, provider: Provider, found: Findings, events: Mapping[date, UUID]) -> bool:
    """False for posts, which keep their samples, and Garmin's export, whose summaries decide."""
    if not (found.part and provider.upload_id) or provider.origin is Origin.GARMIN_EXPORT:
        return False
    last = max(found.days)
    rows = (
        {"day": day, "event_id": event_id, "tally": tally, "is_last": day == last}
        | {"clock": found.clock, **provider.columns()}
        for day, event_id in events.items()
        if (tally := found.part(day))
    )
    upsert(tx, DayPart, rows, ["user_id", "day", "provider"], ["tally", "clock", "is_last"])
    return True


def join(tx: Tx, event_ids: Collection[UUID]) -> None:
    """Give the readings of these days the values of all their parts of the same origin."""
    query = select(DayPart).where(col(DayPart.event_id).in_(event_ids))
    groups = defaultdict[tuple[date, int], list[DayPart]](list)
    for part in tx.exec(query.order_by(col(DayPart.created_at), col(DayPart.id))):
        groups[part.day, part.origin].append(part)
    joined = {}
    for (day, _), parts in groups.items():
        # Exports from different zones cut their days differently. The first whole day stays.
        clock = min(parts, key=lambda part: part.is_last).clock
        found = Tally.joined(day, _tallies([p for p in parts if p.clock == clock])).findings()
        for (name, _), value in found.values.items():
            for part in parts:
                if name in part.tally or METRICS[name].part_of in part.tally:
                    joined[part.provider, name, day] = value, found.curves.get((name, day))
    readings.correct(tx, joined)


def _tallies(parts: Sequence[DayPart]) -> list[dict[str, Any]]:
    """An Apple export holds all of a past day, so a weight that the newest lacks was deleted."""
    whole = [p.tally for p in parts if p.origin == Origin.APPLE_EXPORT and not p.is_last]
    newest = whole[-1] if whole else {}
    settled = {name: last for name, last in newest.items() if name in LAST_OF_DAY}
    return [part.tally | settled for part in parts]
