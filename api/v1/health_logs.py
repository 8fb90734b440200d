"""The health log."""

from datetime import datetime
from uuid import UUID

from fastapi import APIRouter

from api.access import Full, Reader
from api.v1.common import Paged, View
from lifeloom.core.clock import Day
from lifeloom.core.paging import Page
from lifeloom.features.health import logs, queries
from lifeloom.features.health.models import LogKind

router = APIRouter(prefix="/logs")


class LogView(View):
    id: UUID
    kind: LogKind
    text: str
    amount: float | None
    unit: str
    occurred_at: datetime
    ended_at: datetime | None
    upload_id: UUID | None
    event_id: UUID | None


@router.get("")
def list_logs(
    caller: Reader,
    paging: Paged,
    kind: LogKind | None = None,
    start: Day | None = None,
    end: Day | None = None,
) -> Page[LogView]:
    queries.check_span(start, end)
    with caller.transaction() as tx:
        return logs.list_logs(tx, paging, start, end, kind).map(LogView.model_validate)


@router.post("", status_code=201)
def add_log(caller: Full, entry: logs.Entry) -> LogView:
    """A meal with a photo and no text is named by the model in the background."""
    with caller.transaction() as tx:
        return LogView.model_validate(logs.add(tx, entry))


@router.patch("/{log_id}")
def change_log(caller: Full, log_id: UUID, change: logs.EntryChange) -> LogView:
    with caller.transaction() as tx:
        return LogView.model_validate(
            logs.change(tx, log_id, change.model_dump(exclude_unset=True))
        )


@router.delete("/{log_id}", status_code=204)
def delete_log(caller: Full, log_id: UUID) -> None:
    with caller.transaction() as tx:
        logs.remove(tx, log_id)
