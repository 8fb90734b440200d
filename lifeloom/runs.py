"""The recurring runs: when each is scheduled, and doing one."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import time, timedelta
from typing import Literal
from uuid import UUID

from sqlmodel import col, delete

from lifeloom.core import clock, outbox
from lifeloom.core.accounts import preferences
from lifeloom.core.accounts.users import current_user, zone_of
from lifeloom.core.app import App, Tx
from lifeloom.core.backlog import RETRY_DELAY, is_outage, unexpected
from lifeloom.core.columns import new_id
from lifeloom.core.errors import LifeloomError
from lifeloom.core.outbox import PostponedError, Task
from lifeloom.features.health import weekly
from lifeloom.features.insights import reasoning
from lifeloom.services.feed import digest
from lifeloom.services.llm.availability import model_hold
from lifeloom.services.maintenance import steps
from lifeloom.services.notify.rules import PushOptions
from lifeloom.services.sources import syncing

RunKind = Literal["reasoning", "digest", "maintenance", "sync", "weekly"]
RUNS: dict[str, Callable[[App, int], None]] = {
    reasoning.KIND: reasoning.reason,
    digest.KIND: digest.write_digest,
    steps.KIND: steps.maintain,
    syncing.KIND: syncing.sync_due,
    weekly.KIND: weekly.write_report,
}
# Runs that happen once in their period: whether its time has come without one.
IS_DUE: dict[str, Callable[[Tx], bool]] = {digest.KIND: digest.is_due, weekly.KIND: weekly.is_due}
LONGEST_WAIT = timedelta(minutes=10)
MAINTENANCE_AT = time(4, 10)  # after any change of the clocks


@dataclass(frozen=True)
class Timetable:
    zone: str
    digest_at: time
    hourly_offset: timedelta  # from when the user was added, which spreads users over the hour
    has_sources: bool = False
    maintenance_at: time = MAINTENANCE_AT
    weekly_at: time = weekly.AT  # on Monday


def timetable_of(tx: Tx) -> Timetable:
    offset = timedelta(seconds=(int(current_user(tx).created_at.timestamp()) - 60) % 3600)
    return Timetable(
        zone_of(tx).key,
        preferences.load(tx, PushOptions).digest_at,
        offset,
        syncing.has_sources(tx),
    )


def start(tx: Tx, kind: str) -> str:
    """Start a run by hand. Returns its workflow's id."""
    run_id = new_id()
    outbox.enqueue_own(tx, kind, run_id)
    return f"{kind}-{run_id}"


def catch_up(tx: Tx) -> None:
    """Write a digest or report that its schedule missed, as after the loss of Temporal's state."""
    for kind, is_due in IS_DUE.items():
        if is_due(tx):
            outbox.enqueue_own(tx, kind, outbox.own_subject(tx))


def run(app: App, user_id: int, kind: str, run_id: UUID | None) -> timedelta | None:
    """Do a run; `run_id` is None from a schedule. Returns a wait if it must be repeated."""
    failure = None
    try:
        with app.transaction(user_id) as tx:
            is_wanted = run_id is not None or kind not in IS_DUE or IS_DUE[kind](tx)
        if is_wanted:
            RUNS[kind](app, user_id)
    except PostponedError:
        if wait := _wait_for_model(app, user_id):
            return wait
    except LifeloomError as error:
        failure = error
    except Exception as error:
        if is_outage(error):
            raise
        failure = unexpected(kind, error)
    with app.transaction(user_id) as tx:
        settled = (col(Task.subject) == run_id) | col(Task.failed)
        tx.exec(delete(Task).where(col(Task.kind) == kind, settled))
        if failure:  # kept as a failed task, for the user to see and retry
            tx.add(
                Task(
                    user_id=user_id,
                    kind=kind,
                    subject=run_id or new_id(),
                    due_at=clock.now(),
                    failed=True,
                    error=failure.stored(),
                )
            )
        tx.announce(outbox.PROGRESS_TOPIC)
    return None


def _wait_for_model(app: App, user_id: int) -> timedelta | None:
    """None for a pause or a long wait: the next scheduled run finds the same work."""
    with app.transaction(user_id) as tx:
        hold = model_hold(tx)
    until = hold.until if hold else clock.now()
    if until is None or until > clock.now() + LONGEST_WAIT:
        return None
    return max(until - clock.now(), RETRY_DELAY)
