"""Runs syncs, and records how each went."""

import contextlib
from datetime import timedelta
from typing import Any
from uuid import UUID

from sqlmodel import col, select, update

from lifeloom.core import clock, failures, outbox, runs
from lifeloom.core.accounts import quota
from lifeloom.core.app import App, Tx
from lifeloom.core.errors import LifeloomError
from lifeloom.core.failures import is_outage, unexpected
from lifeloom.core.jobs import Job, Timing
from lifeloom.core.outbox import Task
from lifeloom.services.sources import alerts, items
from lifeloom.services.sources.connector import (
    TOPIC,
    Connector,
    Link,
    SignInError,
    SupersededError,
    connectors,
)
from lifeloom.services.sources.models import Source, UnreadItem

KIND = "sync"
TICK = timedelta(minutes=5)  # of the schedule
LONGEST_BACKOFF = timedelta(hours=2)


def has_sources(tx: Tx) -> bool:
    return tx.exec(select(Source.id).limit(1)).first() is not None


def sync_due(app: App, user_id: int) -> None:
    """What the schedule runs: start the syncs whose time has come, and report silences."""
    with app.transaction(user_id) as tx:
        query = select(Source).where(~col(Source.paused)).with_for_update(skip_locked=True)
        given_up = failures.errors_of(tx, SYNC.kind)
        for source in tx.exec(query).all():
            if source.id in given_up:  # it may have killed the worker, so it waits for the user
                source.error, source.next_sync_at = given_up[source.id], clock.now()
            elif source.next_sync_at and source.next_sync_at <= clock.now() + TICK / 2:
                request(tx, source)
            alerts.tell_if_needed(tx, source)


def request(tx: Tx, source: Source) -> None:
    """Sync soon, unless one is under way."""
    tx.announce(TOPIC)
    if connectors()[source.kind].sync and not source.paused and source.id not in under_way(tx):
        outbox.enqueue(tx, SYNC.kind, [source.id])


def room_needed(source: Source) -> int:
    """The bytes of the batch that did not fit, if that is what the source waits for."""
    return int((source.error or {}).get("bytes", 0))


def resume_paused_for_room(tx: Tx) -> None:
    for source in filter(room_needed, tx.exec(select(Source)).all()):
        request(tx, source)


def under_way(tx: Tx) -> set[UUID]:
    return outbox.waiting(tx, SYNC.kind)


def retry_unread(tx: Tx, source: Source) -> None:
    tx.exec(
        update(UnreadItem).where(col(UnreadItem.source_id) == source.id).values(wants_retry=True)
    )
    request(tx, source)


def reread(app: App, task: Task) -> None:
    """The items that were set aside, and that the user wants tried again."""
    with contextlib.suppress(SupersededError):
        if opened := _open(app, task):
            _reread(*opened)


def _fetch(app: App, due: list[Task]) -> None:
    [task] = due
    if (opened := _open(app, task)) is None:
        return
    connector, link = opened
    # A superseded sync leaves its task, and so runs again with the new settings.
    with contextlib.suppress(SupersededError):
        wait, failure = _attempt(connector, link)
        with link.transaction() as tx:
            if outbox.finish(tx, due):
                _record(tx, tx.need(Source, link.id), wait or connector.every, failure)
        if failure and not isinstance(failure, quota.StorageFullError):
            raise failure  # it is on record; this fails the workflow


def _open(app: App, task: Task) -> tuple[Connector[Any], Link[Any]] | None:
    """None, with the task finished, if the source is gone or paused."""
    with app.transaction(task.user_id) as tx:
        source = tx.get(Source, task.subject)
        if source is None or source.paused:
            outbox.finish(tx, [task])
            return None
        connector = connectors()[source.kind]
        return connector, Link(tx, source, connector.config.model_validate(source.config))


def _attempt(
    connector: Connector[Any], link: Link[Any]
) -> tuple[timedelta | None, LifeloomError | None]:
    try:
        with link.transaction() as tx:
            if size := room_needed(tx.need(Source, link.id)):  # or it is fetched in vain
                quota.check_room(tx, size)
        return connector.sync(link) if connector.sync else None, None
    except LifeloomError as error:
        return None, error
    except Exception as error:
        if isinstance(error, SupersededError) or is_outage(error):
            raise
        return None, unexpected(connector.kind, error)


def _reread(connector: Connector[Any], link: Link[Any]) -> None:
    with link.transaction() as tx:
        query = select(UnreadItem).where(UnreadItem.source_id == link.id)
        wanted = tx.exec(query.where(col(UnreadItem.wants_retry))).all()
    for item in wanted:
        raw = link.app.files.read(link.user_id, item.id, items.RAW)
        try:
            if connector.reread:
                connector.reread(link, item.key, raw)
        except Exception as error:  # noqa: BLE001
            with link.transaction() as tx:
                items.set_aside(tx, link.id, item.key, raw, error)
        else:
            with link.transaction() as tx:
                items.settle(tx, link.id, item.key)


def _record(tx: Tx, source: Source, wait: timedelta, failure: LifeloomError | None) -> None:
    now = clock.now()
    if failure is None:
        source.succeeded_at, source.error, source.failures = now, None, 0
    elif isinstance(failure, quota.StorageFullError):
        source.error, wait = failure.stored(), TICK
        alerts.tell_of_pause(tx, source)
    else:
        source.error, source.failures = failure.stored(), source.failures + 1
        wait = min(TICK * 2 ** min(source.failures - 1, 10), LONGEST_BACKOFF)
    source.next_sync_at = None if isinstance(failure, SignInError) else now + wait
    alerts.tell_if_needed(tx, source)
    tx.announce(TOPIC)


SYNC = Job("sync_source", _fetch, workflow="sync", at_once=3)
SYNC_DUE = Job(
    KIND,
    runs.finishing(sync_due),
    workflow="sync_due",
    timing=lambda tx: Timing(TICK) if has_sources(tx) else None,
)
