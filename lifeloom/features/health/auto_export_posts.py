"""Takes posts from Health Auto Export. One may hold part of a day, so its samples are kept."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date, datetime
from typing import IO
from uuid import UUID

from lifeloom.core.accounts.users import zone_of
from lifeloom.core.app import Tx
from lifeloom.features.health import replies
from lifeloom.features.health.auto_export import samples_in
from lifeloom.features.health.daily_totals import Sample, Tally
from lifeloom.features.health.findings import Findings
from lifeloom.features.health.metrics import METRICS
from lifeloom.features.health.models import Origin, Provider
from lifeloom.features.health.store import store

PROVIDER = Provider(UUID(int=0), Origin.AUTO_EXPORT)


@dataclass(frozen=True)
class Received:
    days: int
    workouts: int


def receive(tx: Tx, file: IO[bytes]) -> Received:
    tx.serialise("health posts")
    found = Findings()
    for samples in samples_in(file, zone_of(tx), found):
        groups = defaultdict[tuple[str, date], list[Sample]](list)
        for sample in samples:
            if found.is_possible(sample.day):
                groups[_kind_of(sample), sample.day].append(sample)
        tally = Tally()
        for (kind, day), new in groups.items():
            for sample in _merged(tx, kind, day, new):
                tally.add(sample)
        latest = tally.findings()
        found.values |= latest.values
        found.curves |= latest.curves
    store(tx, PROVIDER, found)
    return Received(len(found.days), len(found.workouts))


def _kind_of(sample: Sample) -> str:
    metric = METRICS[sample.metric]
    return metric.part_of if metric.part_of in ("sleep", "heart_rate") else metric.name


def _merged(tx: Tx, kind: str, day: date, new: list[Sample]) -> list[Sample]:
    """All samples of the day, or none if these add nothing. A sum that is sent again only grows."""
    kept = replies.body_of(tx, PROVIDER.id, kind, day) or []
    old = [Sample(name, datetime.fromisoformat(at), *rest) for name, at, *rest in kept]
    merged = {(each.metric, each.start, each.device): each for each in old}
    for each in new:
        key = each.metric, each.start, each.device
        merged[key] = max(each, merged.get(key, each)) if METRICS[each.metric].is_total else each
    samples = sorted(merged.values())
    body = [[name, at.isoformat(), *rest] for name, at, *rest in samples]
    return samples if replies.keep(tx, PROVIDER.id, kind, {day: body}) else []
