"""How the user's Lifeloom is doing, in one answer."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from lifeloom.core import backlog
from lifeloom.core.app import Tx
from lifeloom.core.language import Language, explain
from lifeloom.core.outbox import jobs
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
    counts, search = backlog.count(tx, jobs()), search_status(tx)
    awaiting = sum(
        n for kind, n in counts.held.items() if jobs()[kind].hold is availability.model_hold
    )
    return Status(
        counts.pending,
        counts.failed,
        counts.by_kind,
        awaiting,
        _model_status(tx, language),
        IndexStatus(
            search.mode, search.model, explain(language, search.problem) if search.problem else None
        ),
    )


def resume(tx: Tx) -> None:
    availability.clear_problem(tx, endpoint_of(tx))


def _model_status(tx: Tx, language: Language) -> ModelStatus:
    if hold := availability.model_hold(tx):
        message = explain(language, hold.reason)
        if not hold.counts_as_pending:
            return ModelStatus("unset", message)
        return ModelStatus("waiting" if hold.until else "paused", message, hold.until)
    return ModelStatus("ready")
