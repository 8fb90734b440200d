"""The health log."""

from datetime import date, datetime
from uuid import UUID

from pydantic import Field

from api.routing import FullTx, ReaderTx, Router
from api.v1.common import Paged, View
from lifeloom.core.clock import Day
from lifeloom.core.paging import Page
from lifeloom.features.health import logs, queries
from lifeloom.features.health.models import LogKind

router = Router(prefix="/health/logs", tags=["health"])


class LogView(View):
    id: UUID
    kind: LogKind
    text: str
    amount: float | None
    unit: str
    occurred_at: datetime = Field(validation_alias="local_start")  # with the offset of its place
    ended_at: datetime | None = Field(validation_alias="local_end")
    day: date
    upload_id: UUID | None
    event_id: UUID | None


@router.get("")
def list_logs(
    tx: ReaderTx,
    paging: Paged,
    kind: LogKind | None = None,
    start: Day | None = None,
    end: Day | None = None,
) -> Page[LogView]:
    queries.check_span(start, end)
    return logs.list_logs(tx, paging, start, end, kind).map(LogView.model_validate)


@router.post("", status_code=201)
def add_log(tx: FullTx, entry: logs.Entry) -> LogView:
    """A meal with a photo and no text is named by the model in the background."""
    return LogView.model_validate(logs.add(tx, entry))


@router.patch("/{log_id}")
def change_log(tx: FullTx, log_id: UUID, change: logs.EntryChange) -> LogView:
    return LogView.model_validate(logs.change(tx, log_id, change.model_dump(exclude_unset=True)))


@router.delete("/{log_id}", status_code=204)
def delete_log(tx: FullTx, log_id: UUID) -> None:
    logs.remove(tx, log_id)
