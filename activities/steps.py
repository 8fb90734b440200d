"""What every step has in common: finding its tasks, heartbeats, and failing with ids only."""

import contextvars
import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import timedelta
from uuid import UUID

from temporalio import activity
from temporalio.exceptions import ApplicationError, ApplicationErrorCategory, CancelledError

from lifeloom.core import clock, failures, metrics, outbox, runs
from lifeloom.core.app import App, Tx
from lifeloom.core.errors import (
    InvalidError,
    LifeloomError,
    NotFoundError,
    PostponedError,
    TooLargeError,
    TryAgainError,
)
from lifeloom.core.jobs import jobs
from lifeloom.core.logs import describe
from lifeloom.core.outbox import Task, Urgency

HEARTBEAT_SECONDS = 3
# The types of a step's failure, which tell its workflow what to do.
OUTAGE = "Outage"  # wait, however long
PUT_OFF = "PutOff"  # end, and leave any work in the outbox
BAD_ITEM = "BadItem"  # fail, but only the item at fault
REFUSED = "Refused"  # fail
OUTAGE_ATTEMPTS = 3  # of a retry policy's, so that an outage never uses them all up
LONGEST_PAUSE = timedelta(seconds=15)

log = logging.getLogger(__name__)
step = activity.defn(no_thread_cancel_exception=True)


@dataclass(frozen=True)
class Work:
    """The argument of every workflow, and of most steps."""

    user_id: int
    kind: str
    subjects: list[UUID] = field(default_factory=list)  # none: whatever the workflow holds
    urgency: int = Urgency.QUICK.value


class Steps:
    """A group of activities."""

    def __init__(self, app: App) -> None:
        self.app = app

    def perform(
        self, work: Work, action: Callable[[App, list[Task]], object] | None = None
    ) -> list[str]:
        """Do the tasks' last step, by default their job's. Returns the kinds that are left."""
        action = action or jobs()[work.kind].run
        with self.attempt(work) as tasks:
            if tasks and action:
                action(self.app, tasks)
            with self.app.transaction(work.user_id, is_durable=False) as tx:
                outbox.release(tx, workflow_id(), tasks)
                return outbox.kinds_held(tx, workflow_id())

    @contextmanager
    def attempt(self, work: Work) -> Iterator[list[Task]]:
        """Gives the tasks that are still to do, and sorts what goes wrong with them."""
        tasks: list[Task] = []
        with heartbeating():
            try:
                with self.app.transaction(work.user_id, is_durable=False) as tx:
                    tasks = _tasks_of(tx, work)
                    hold = jobs()[work.kind].hold(tx) if tasks else None
                if hold and hold.is_brief and hold.until:
                    raise _outage(hold.reason, hold.until - clock.now())
                if hold:
                    raise ApplicationError(_name(hold.reason), type=PUT_OFF, non_retryable=True)
                with metrics.JOBS.timing(work.kind):
                    yield tasks
            except Exception as error:
                if isinstance(error, ApplicationError) or _is_waited_out(error):
                    raise
                with self.app.transaction(work.user_id) as tx:
                    failure = _failure(tx, work, tasks, error)
                raise failure from None


def workflow_id() -> str:
    return activity.info().workflow_id or ""


@contextmanager
def private_failures() -> Iterator[None]:
    """Temporal stores failures in clear, so only an exception's type may reach it."""
    try:
        yield
    except (ApplicationError, CancelledError):
        raise
    except Exception as error:  # noqa: BLE001
        if not isinstance(error, PostponedError):
            log.warning("%s will be retried: %s", activity.info().activity_type, describe(error))
        if _is_waited_out(error):
            raise _outage(error, timedelta(seconds=2 ** min(activity.info().attempt, 4))) from None
        raise ApplicationError(_name(error)) from None


@contextmanager
def heartbeating() -> Iterator[None]:
    """Tell Temporal that this worker lives, so that a killed one is noticed in seconds."""
    done = threading.Event()

    def beat() -> None:
        while not done.wait(HEARTBEAT_SECONDS):
            activity.heartbeat()

    threading.Thread(target=contextvars.copy_context().run, args=[beat], daemon=True).start()
    try:
        with private_failures():
            yield
    finally:
        done.set()


def _tasks_of(tx: Tx, work: Work) -> list[Task]:
    job, tasks = jobs()[work.kind], outbox.held(tx, workflow_id(), work.kind, work.subjects)
    if job.timing and not (tasks or work.subjects):
        return runs.begin_scheduled(tx, work.kind, workflow_id())
    return [task for task in tasks if not job.is_timer or task.due_at <= clock.now()]


def _is_waited_out(error: Exception) -> bool:
    return isinstance(error, PostponedError) or failures.is_outage(error)


def _outage(error: Exception, pause: timedelta) -> ApplicationError:
    info = activity.info()
    is_counted = bool(info.retry_policy and info.retry_policy.maximum_attempts)
    return ApplicationError(
        _name(error),
        type=OUTAGE,
        non_retryable=is_counted and info.attempt >= OUTAGE_ATTEMPTS,
        category=ApplicationErrorCategory.BENIGN,  # the SDK logs no warning for it
        next_retry_delay=min(max(pause, timedelta(seconds=0.1)), LONGEST_PAUSE),
    )


def _failure(tx: Tx, work: Work, tasks: list[Task], error: Exception) -> ApplicationError:
    if not isinstance(error, LifeloomError):
        failures.note(tx, tasks, failures.unexpected(work.kind, error))
        return ApplicationError(_name(error))
    if isinstance(error, TryAgainError):
        outbox.rest(tx, tasks, _next_pause())
        return ApplicationError(_name(error))
    kind = BAD_ITEM if isinstance(error, InvalidError | NotFoundError | TooLargeError) else REFUSED
    if not failures.note(tx, tasks, error) and isinstance(error, NotFoundError):
        kind = PUT_OFF  # the user deleted it meanwhile
    return ApplicationError(_name(error), type=kind, non_retryable=True)


def _next_pause() -> timedelta:
    info = activity.info()
    if (policy := info.retry_policy) is None:
        return timedelta()
    pause = policy.initial_interval * policy.backoff_coefficient ** (info.attempt - 1)
    return min(pause, policy.maximum_interval or pause)


def _name(error: Exception) -> str:
    return type(error).__name__
