"""One run of the Garmin sync, and the record that it leaves."""

import time
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from sqlmodel import col, delete, update

from lifeloom.core import clock
from lifeloom.core.accounts import preferences, quota
from lifeloom.core.accounts.users import today, zone_of
from lifeloom.core.app import Tx
from lifeloom.core.errors import LifeloomError
from lifeloom.core.failures import is_outage, unexpected
from lifeloom.features.health import replies, weekly_report
from lifeloom.features.health.garmin import client, raw_replies
from lifeloom.features.health.garmin.client import GarminConfig, SlowDownError
from lifeloom.features.health.garmin.plan import Plan, Step
from lifeloom.features.health.models import TOPIC, Sync, SyncStatus
from lifeloom.services.notify.rules import PushOptions
from lifeloom.services.sources.connector import Link, SignInError, SupersededError

PAUSE_SECONDS = 0.5  # between calls
MAX_CALLS = 250  # in one run; a backfill goes on after `BREAK`
BREAK = timedelta(minutes=5)
FIRST_BACKOFF, LONGEST_BACKOFF = timedelta(minutes=15), timedelta(hours=12)
PATIENT_STRIKES = 4  # runs in a row that got only a 429, before the source shows as failing
HEAD_START = timedelta(minutes=30)  # on the digest and the weekly report
RECORDS_KEPT = timedelta(days=90)


def account_of(tx: Tx, config: GarminConfig) -> UUID:
    """The same after the source is removed and added again."""
    return UUID(bytes=tx.digest("garmin", f"{config.region} {config.email.casefold()}")[:16])


def sync(link: Link[GarminConfig]) -> timedelta:
    """Even “sync now” asks nothing of Garmin while it has told us to wait."""
    if link.cursor.get("wait_until", 0) <= clock.now().timestamp() and (wait := _Run(link).run()):
        return wait
    if link.cursor["strikes"] >= PATIENT_STRIKES:
        raise SlowDownError
    return timedelta(seconds=max(link.cursor["wait_until"] - clock.now().timestamp(), 1))


def _until_next(tx: Tx) -> timedelta:
    now, zone = clock.now(), zone_of(tx)
    days = [today(tx) + timedelta(n) for n in range(3)]
    digest_at = preferences.load(tx, PushOptions).digest_at
    moments = [datetime.combine(day, digest_at, zone) for day in days]
    moments += [datetime.combine(day, weekly_report.AT, zone) for day in days if day.weekday() == 0]
    return min(wait for each in moments if (wait := each - now - HEAD_START) > BREAK)


class _Run:
    def __init__(self, link: Link[GarminConfig]) -> None:
        self._link, self._failed = link, dict[str, LifeloomError]()
        self._calls = self._answered = self._changed = 0
        with link.transaction() as tx:
            self._account = account_of(tx, link.config)
            self._plan = Plan(link.cursor, today(tx), link.config.history_days)
            self._record_id = _open_record(tx, link.id)

    def run(self) -> timedelta | None:
        """Returns when to come back, or None after a 429."""
        try:
            is_finished = self._fetch_all()
        except SlowDownError as error:
            strikes = 0 if self._answered else self._link.cursor.get("strikes", 0) + 1
            wait = max(min(FIRST_BACKOFF * 2 ** min(strikes, 10), LONGEST_BACKOFF), error.wait)
            waiting = {"strikes": strikes, "wait_until": (clock.now() + wait).timestamp()}
            self._close(error, self._plan.cursor() | waiting)
            return None
        except LifeloomError as error:
            self._close(error, self._plan.cursor())
            raise
        failure = next(iter(self._failed.values()), None)
        unfinished = None if is_finished else LifeloomError("More history follows shortly.")
        self._close(failure or unfinished, self._plan.cursor(is_finished))
        if failure and not self._answered:
            raise failure
        with self._link.transaction() as tx:
            return _until_next(tx) if is_finished else BREAK

    def _fetch_all(self) -> bool:
        link = self._link
        self._garmin = client.resumed(link.app, link.config)
        try:
            if not link.config.display_name:
                config = client.completed(self._garmin, link.config)
                self._garmin.display_name = config.display_name
            for step in self._plan.steps(self._failed):
                if self._calls >= MAX_CALLS:
                    return False
                self._attempt(step)
            return True
        finally:
            with link.transaction() as tx:
                self._keep_tokens(tx)

    def _attempt(self, step: Step) -> None:
        try:
            self._do(step)
        except (SlowDownError, SignInError, SupersededError, quota.StorageFullError):
            raise
        except LifeloomError as error:
            self._failed[step.feed.name] = error
        except Exception as error:
            if is_outage(error):
                raise
            self._failed[step.feed.name] = unexpected("garmin", error)

    def _do(self, step: Step) -> None:
        feed, start, end = step
        if not feed.is_range and self._plan.is_settled(start):
            with self._link.transaction() as tx:
                if not raw_replies.days_worn(tx, self._account, start, end):
                    self._plan.done(step)
                    return
        time.sleep(PAUSE_SECONDS if self._calls else 0)
        self._calls += 1
        try:
            with client.translated(self._garmin):
                bodies = feed.fetch(self._garmin, start, end)
        finally:
            if self._garmin.client.dumps() != self._link.config.tokens:
                with self._link.transaction() as tx:
                    self._keep_tokens(tx)
        with self._link.transaction() as tx:
            if feed.name == raw_replies.ACTIVITIES:  # a day may have lost its last one
                had = replies.days_with(tx, self._account, feed.name, start, end)
                bodies = {day: [] for day in had} | bodies
            changed = raw_replies.take(tx, self._account, feed.name, bodies)
            quota.check(tx)  # before the plan moves on
            self._plan.done(step)
            self._link.advance(tx, self._plan.cursor(), changed)
            self._answered, self._changed = self._answered + 1, self._changed + changed
            self._update(tx)

    def _keep_tokens(self, tx: Tx) -> None:
        """At once: renewing a token spends the one before it."""
        garmin = self._garmin
        known = {"tokens": garmin.client.dumps(), "display_name": garmin.display_name}
        self._link.keep(tx, self._link.config.model_copy(update=known))

    def _update(self, tx: Tx, **more: Any) -> None:
        record = update(Sync).where(col(Sync.id) == self._record_id)
        tx.exec(record.values(requests=self._calls, changed=self._changed, **more))

    def _close(self, reason: LifeloomError | None, cursor: dict[str, Any]) -> None:
        status: SyncStatus = "partial" if self._answered else "failed"
        with self._link.transaction() as tx:
            self._link.advance(tx, cursor)
            self._update(
                tx,
                status=status if reason else "success",
                finished_at=clock.now(),
                failed_kinds=sorted({name.removesuffix("_detail") for name in self._failed}),
                reason=reason and reason.stored(),
            )
            tx.announce(TOPIC)


def _open_record(tx: Tx, source_id: UUID) -> UUID:
    own = col(Sync.source_id) == source_id
    tx.exec(delete(Sync).where(own, col(Sync.created_at) < clock.now() - RECORDS_KEPT))
    reason = LifeloomError("It was interrupted, and the next run carried on.").stored()
    killed = update(Sync).where(own, col(Sync.status) == "running")
    tx.exec(killed.values(status="partial", reason=reason))
    tx.insert(record := Sync(user_id=tx.user_id, source_id=source_id))
    tx.announce(TOPIC)
    return record.id
