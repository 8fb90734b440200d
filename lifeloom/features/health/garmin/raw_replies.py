"""Garmin's raw replies: taking them in, reading them again, and exporting them."""

import json
from collections.abc import Generator, Iterator, Mapping
from datetime import date, timedelta
from itertools import batched
from typing import Any
from uuid import UUID

from sqlmodel import col, delete, select

from lifeloom.core import outbox
from lifeloom.core.accounts.users import zone_of
from lifeloom.core.app import App, Tx
from lifeloom.core.jobs import Job
from lifeloom.core.outbox import Task
from lifeloom.core.zip_stream import Entry
from lifeloom.features.health import auto_export_posts, replies
from lifeloom.features.health.archives import RAW_FOLDER
from lifeloom.features.health.findings import Findings
from lifeloom.features.health.garmin.parsing import read_json
from lifeloom.features.health.models import Origin, Provider, Reading, Reply, Workout
from lifeloom.features.health.store import store

ACTIVITIES = "activities"
SETTLE_TIME = timedelta(seconds=5)  # a day's kinds come one by one, and its event is worded once
_BATCH = 200


def take(tx: Tx, account: UUID, kind: str, bodies: Mapping[date, Any]) -> int:
    """Keep and read the replies that changed, and return how many did."""
    tx.lock_events()
    changed = replies.keep(tx, account, kind, bodies)
    _read(tx, account, kind, changed)
    return len(changed)


def days_worn(tx: Tx, account: UUID, start: date, end: date) -> set[date]:
    query = select(col(Reading.day)).where(Reading.provider == account, Reading.metric == "steps")
    return set(tx.exec(query.where(col(Reading.day).between(start, end))))


def _read(tx: Tx, account: UUID, kind: str, bodies: Mapping[date, Any]) -> None:
    if not bodies:
        return
    found = Findings(zone_of(tx))
    read_json(found, list(bodies.values()), kind)
    if kind in ("floors", "intensity_minutes"):  # 0 is a value only if the watch was worn
        worn = days_worn(tx, account, min(bodies), max(bodies))
        found.values = {key: n for key, n in found.values.items() if n or key[1] in worn}
    store(tx, Provider(account, Origin.GARMIN), found, SETTLE_TIME)
    if kind == ACTIVITIES:  # the user deleted one in Garmin Connect
        own = col(Workout.provider) == account, col(Workout.day).in_(bodies)
        tx.exec(delete(Workout).where(*own, col(Workout.started_at).not_in(found.workouts)))


def _batches(app: App, user_id: int) -> Iterator[list[Reply]]:
    """Oldest first. The ids are listed at once, so that no transaction stays open."""
    query = select(Reply.id).where(Reply.provider != auto_export_posts.PROVIDER.id)
    with app.transaction(user_id) as tx:
        ids = tx.exec(query.order_by(col(Reply.day), col(Reply.created_at))).all()
    for some in batched(ids, _BATCH):
        with app.transaction(user_id) as tx:
            kept = select(Reply).where(col(Reply.id).in_(some), col(Reply.body).is_not(None))
            found = list(tx.exec(kept.order_by(col(Reply.day), col(Reply.created_at))))
        yield found


def has_replies(tx: Tx) -> bool:
    query = select(Reply.id).where(Reply.provider != auto_export_posts.PROVIDER.id)
    return tx.exec(query.limit(1)).first() is not None


def _reread(app: App, due: list[Task]) -> None:
    for batch in _batches(app, due[0].user_id):
        with app.transaction(due[0].user_id) as tx:
            tx.lock_events()
            current = select(Reply).where(col(Reply.id).in_([each.id for each in batch]))
            groups: dict[tuple[str, UUID], dict[date, Any]] = {}
            for reply in tx.exec(current.where(col(Reply.body).is_not(None))):
                groups.setdefault((reply.kind, reply.provider), {})[reply.day] = reply.body
            for kind, account in sorted(groups, key=lambda key: (key[0] != "steps", key)):
                _read(tx, account, kind, groups[kind, account])
    with app.transaction(due[0].user_id) as tx:
        outbox.finish(tx, due)


def export(app: App, user_id: int) -> Generator[Entry]:
    """One JSON file for each kind and day."""
    accounts: dict[UUID, str] = {}
    for batch in _batches(app, user_id):
        for reply in batch:
            suffix = accounts.setdefault(reply.provider, f"-{len(accounts) + 1}" * bool(accounts))
            text = json.dumps(reply.body, ensure_ascii=False, indent=2)
            yield f"{RAW_FOLDER}/{reply.kind}/{reply.day}{suffix}.json", [text.encode()]


REREAD = Job("reread_garmin", _reread)
