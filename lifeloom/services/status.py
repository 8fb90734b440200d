"""How the user's Lifeloom is doing, in one answer."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from sqlmodel import col, func, select

from lifeloom.core import clock
from lifeloom.core.app import Tx
from lifeloom.core.failures import Failure
from lifeloom.core.jobs import jobs
from lifeloom.core.language import Language, explain
from lifeloom.core.outbox import Task
from lifeloom.services.llm import availability
from lifeloom.services.llm.endpoint import endpoint_of
from lifeloom.services.search.status import search_status


@dataclass(frozen=True)
class ModelStatus:
    state: Literal["ready", "unset", "waiting", "paused"]
    message: str | None = None
    until: datetime | None = None


@dataclass(frozen=True)
class IndexStatus:
    mode: str
    model: str | None
    message: str | None


@dataclass(frozen=True)
class Status:
    pending: int
    failed: int
    pending_by_kind: dict[str, int]
    awaiting_model: int  # would be pending if a model were set
    model: ModelStatus
    search: IndexStatus


def status_of(tx: Tx, language: Language = "en") -> Status:
    (pending, held), search = _unfinished(tx), search_status(tx)
    awaiting = sum(n for kind, n in held.items() if jobs()[kind].hold is availability.model_hold)
    return Status(
        sum(pending.values()),
        tx.exec(select(func.count()).select_from(Failure)).one(),
        pending,
        awaiting,
        _model_status(tx, language),
        IndexStatus(
            search.mode, search.model, explain(language, search.problem) if search.problem else None
        ),
    )


def _unfinished(tx: Tx) -> tuple[dict[str, int], dict[str, int]]:
    """Counts by kind: what is pending, and what waits for the user.

    A task that is scheduled for later, like an approval's expiry, is neither.
    """
    now, timers = clock.now(), [job.kind for job in jobs().values() if job.is_timer]
    soon = col(Task.kind).not_in(timers) & (col(Task.due_at) <= now + timedelta(minutes=1))
    query = select(Task.kind, func.count()).where(
        Task.user_id == tx.user_id, soon | (col(Task.due_at) <= now)
    )
    pending, held = dict[str, int](), dict[str, int]()
    for kind, number in tx.exec(query.group_by(col(Task.kind))).all():
        (pending if jobs()[kind].is_pending(tx) else held)[kind] = number
    return pending, held


def resume(tx: Tx) -> None:
    availability.clear_problem(tx, endpoint_of(tx))


def _model_status(tx: Tx, language: Language) -> ModelStatus:
    if hold := availability.model_hold(tx):
        message = explain(language, hold.reason)
        if not hold.counts_as_pending:
            return ModelStatus("unset", message)
        return ModelStatus("waiting" if hold.until else "paused", message, hold.until)
    return ModelStatus("ready")
