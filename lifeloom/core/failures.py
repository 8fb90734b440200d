"""The record of work that failed. Temporal's history names only an error's type."""

import errno
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from uuid import UUID

from sqlalchemy import exc
from sqlmodel import Field, col, delete, select, update

from lifeloom.core import outbox
from lifeloom.core.app import Tx
from lifeloom.core.columns import Row, SealedJSON
from lifeloom.core.database import DOWN_ERRORS
from lifeloom.core.errors import LifeloomError
from lifeloom.core.jobs import jobs
from lifeloom.core.language import Language, explain
from lifeloom.core.logs import describe
from lifeloom.core.outbox import Task, Urgency
from lifeloom.core.paging import Page, Paging, page_of

_OUTAGES = (*DOWN_ERRORS, exc.InterfaceError, exc.TimeoutError)
_PAST_A_LIMIT = "54"  # the SQLSTATE class that is operational too, but that no wait will mend

log = logging.getLogger(__name__)


class Failure(Row, table=True):
    __tablename__ = "failures"

    kind: str
    subject: UUID
    workflow_id: str | None
    error: dict[str, str] = Field(sa_type=SealedJSON)


@dataclass(frozen=True)
class FailureView:
    kind: str
    subject: UUID
    error: str
    created_at: datetime
    workflow_id: str | None


def is_outage(error: Exception) -> bool:
    """A fault of the machine, not of the task: the database is away, or the disk is full."""
    if isinstance(error, _OUTAGES):
        state = getattr(getattr(error, "orig", error), "sqlstate", None) or ""
        return not state.startswith(_PAST_A_LIMIT)
    return getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)


def unexpected(kind: str, error: Exception) -> LifeloomError:
    """Log a fault of ours, and word it for the user."""
    log.warning("%s failed: %s", kind, describe(error))
    return LifeloomError(
        "An unexpected $type stopped this. Retry it, or report it with the worker's log.",
        type=type(error).__name__,
    )


def note(tx: Tx, tasks: Sequence[Task], error: LifeloomError) -> bool:
    """Keep the words of an attempt's error, in case it was the last. Whether a task is left."""
    these = col(Task.id).in_([task.id for task in tasks])
    return tx.exec(update(Task).where(these).values(error=error.stored())).rowcount > 0


def record(tx: Tx, tasks: Sequence[Task], *, killed_worker: bool = False) -> None:
    """Move tasks from the outbox to the record. One that was renewed meanwhile runs again."""
    fatal = LifeloomError(
        "The worker stopped each time it tried this. Give it more memory, then retry."
    )
    ours = outbox.finish(tx, [task for task in tasks if task.error or killed_worker])
    for task in (task for task in tasks if task.subject in ours):
        earlier = delete(Failure).where(col(Failure.kind) == task.kind)
        is_recurring = jobs()[task.kind].timing is not None  # only its latest failure matters
        tx.exec(earlier if is_recurring else earlier.where(col(Failure.subject) == task.subject))
        error = task.error if task.error and not killed_worker else fatal.stored()
        shared = task.model_dump(include={"user_id", "kind", "subject", "workflow_id"})
        tx.insert(Failure(**shared, error=error))
        jobs()[task.kind].on_failure(tx, task.subject, error)


def errors_of(
    tx: Tx, *kinds: str, among: Sequence[UUID] | None = None
) -> dict[UUID, dict[str, str]]:
    """By subject."""
    query = select(Failure.subject, Failure.error).where(col(Failure.kind).in_(kinds))
    if among is not None:
        query = query.where(col(Failure.subject).in_(among))
    return {subject: dict(error) for subject, error in tx.exec(query)}


def list_failures(tx: Tx, paging: Paging, language: Language = "en") -> Page[FailureView]:
    def view(row: Failure) -> FailureView:
        error = explain(language, LifeloomError(**row.error))
        return FailureView(row.kind, row.subject, error, row.created_at, row.workflow_id)

    return page_of(tx, select(Failure), paging).map(view)


def retry(tx: Tx, subject: UUID | None = None) -> int:
    """Put failed tasks back in the outbox: those of one subject, or all."""
    query = select(Failure.kind, Failure.subject).order_by(Failure.kind, col(Failure.id))
    failed = tx.exec(query.where(Failure.subject == subject) if subject else query).all()
    for kind, rows in groupby(failed, lambda row: row[0]):
        is_bulk = len(failed) > 1 and jobs()[kind].at_once > 1
        urgency = Urgency.BULK if is_bulk else Urgency.USUAL
        outbox.enqueue(tx, kind, [each for _, each in rows], urgency=urgency)
    return len(failed)
