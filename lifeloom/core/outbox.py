"""The backlog: one row for each piece of work that is not finished.

A feature enqueues a task in the transaction that makes it necessary, and finishes it in the
transaction that stores its result. Temporal runs one workflow for each user's kind of task.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from uuid import UUID

from sqlalchemy.dialects.postgresql import Insert, insert
from sqlmodel import Field, col, delete, update

from lifeloom.core import clock
from lifeloom.core.app import App, Tx
from lifeloom.core.columns import Row, SealedJSON, new_id
from lifeloom.core.errors import LifeloomError
from lifeloom.core.offers import offered

QUEUE_TOPIC = "queue:"
EVERY_KIND = "*"
PROGRESS_TOPIC = "progress"


class Task(Row, table=True):
    __tablename__ = "tasks"

    kind: str
    subject: UUID
    due_at: datetime
    attempts: int = 0
    failed: bool = False
    error: dict[str, str] | None = Field(default=None, sa_type=SealedJSON)


@dataclass(frozen=True)
class Hold:
    """Why a kind of task cannot run now."""

    reason: LifeloomError
    until: datetime | None = None  # None: until the user changes something
    counts_as_pending: bool = True


class PostponedError(LifeloomError):
    """The task is sound but must wait. It is tried again, however often this is raised."""

    status = 503


@dataclass(frozen=True)
class Job:
    """How to do one kind of task.

    `run` gets tasks of one user and calls `finish` for each. A `LifeloomError` from it fails them
    for the user to see; any other exception does so on the third attempt.
    """

    kind: str
    run: Callable[[App, list[Task]], None]
    together: int = 1  # tasks in one call of `run`
    batch: int = 1  # tasks in one Temporal activity
    lanes: int = 1  # activities at a time for one user; if more than one, for each worker
    is_timer: bool = False  # a task that is due soon does not count as pending yet
    is_notice: bool = False  # it only tells the user something
    follows: tuple[str, ...] = ()  # it is queued for each new item of these kinds
    wants: Callable[[str], bool] = lambda text: True  # by the text of such an item
    gather_seconds: float = 1  # a round costs more than a small task, so a trickle waits this long
    hold: Callable[[Tx], Hold | None] = lambda tx: None


def enqueue(tx: Tx, kind: str, subjects: Iterable[UUID], due_at: datetime | None = None) -> None:
    """Add tasks. One that exists gets a new id, so a run in flight cannot finish it."""
    if _upsert(tx, kind, subjects, due_at):
        wake(tx, kind)


def postpone(tx: Tx, kind: str, due_at: datetime) -> None:
    """Set the time of the user's one task of this kind. Its workflow is woken only if it is new."""
    move = "UPDATE tasks SET id = %s, due_at = %s WHERE subject = %s AND kind = %s AND NOT failed"
    if not tx.sql(move, new_id(), due_at, own_subject(tx), kind).rowcount:
        enqueue(tx, kind, [own_subject(tx)], due_at)


def own_subject(tx: Tx) -> UUID:
    """The subject of a task that is about the user, not about a row."""
    return UUID(int=tx.user_id)


def enqueue_own(tx: Tx, kind: str, subject: UUID, due_at: datetime | None = None) -> None:
    """Add a task of a kind that has no `Job`: `workflows.dispatch` gives each its own workflow."""
    _upsert(tx, kind, [subject], due_at)
    wake(tx, f"{kind} {subject}")


def _upsert(tx: Tx, kind: str, subjects: Iterable[UUID], due_at: datetime | None) -> bool:
    now = clock.now()
    shared = {"user_id": tx.user_id, "kind": kind, "created_at": now, "due_at": due_at or now}
    rows = [{"id": new_id(), "subject": subject, **shared} for subject in dict.fromkeys(subjects)]
    if rows:
        tx.connection().execute(_renewing_insert(), rows)
    return bool(rows)


@cache
def _renewing_insert() -> Insert:
    statement = insert(Task)
    renewed = {name: statement.excluded[name] for name in ("id", "due_at", "attempts", "failed")}
    return statement.on_conflict_do_update(index_elements=["subject", "kind"], set_=renewed)


def wake(tx: Tx, kind: str = EVERY_KIND) -> None:
    tx.announce(QUEUE_TOPIC + kind)
    tx.announce(PROGRESS_TOPIC)


def finish(tx: Tx, tasks: Iterable[Task]) -> set[UUID]:
    """Claim tasks as done. Store results only for the subjects returned: the rest are not ours."""
    tx.announce(PROGRESS_TOPIC)
    claim = "DELETE FROM tasks WHERE id = ANY(%s::uuid[]) RETURNING subject"
    return set(tx.sql(claim, [task.id for task in tasks]).scalars())


def cancel(tx: Tx, subjects: Iterable[UUID]) -> None:
    tx.connection().execute(delete(Task).where(col(Task.subject).in_(list(subjects))))
    tx.announce(PROGRESS_TOPIC)


def retry_failed(tx: Tx, subject: UUID | None = None) -> int:
    """Put failed tasks back in their queues: those of one subject, or all."""
    statement = update(Task).where(col(Task.failed))
    if subject:
        statement = statement.where(col(Task.subject) == subject)
    reset = statement.values(failed=False, attempts=0, error=None, due_at=clock.now())
    kinds = tx.connection().execute(reset.returning(col(Task.kind))).scalars().all()
    for kind in set(kinds):
        wake(tx, kind)
    return len(kinds)


@cache
def jobs() -> Mapping[str, Job]:
    return {job.kind: job for job in offered(Job)}


def follow_up(tx: Tx, kind: str, texts: Mapping[UUID, str], due_at: datetime | None = None) -> None:
    """Queue the steps that features have declared for new items of this kind."""
    for job in jobs().values():
        if kind in job.follows:
            enqueue(tx, job.kind, [key for key, text in texts.items() if job.wants(text)], due_at)
