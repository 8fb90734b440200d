"""Background work: how much is left, what failed, and live news of it."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from fastapi import APIRouter
from fastapi.sse import EventSourceResponse, ServerSentEvent
from sqlmodel import col, select

from api.access import Full, Reader, Watcher
from api.hub import TheHub
from api.v1.common import Paged
from lifeloom.core import outbox
from lifeloom.core.app import Tx
from lifeloom.core.errors import LifeloomError
from lifeloom.core.language import Language, explain
from lifeloom.core.outbox import Task
from lifeloom.core.paging import Page, Paging, page_of
from lifeloom.status import Status, resume, status_of

router = APIRouter(tags=["status"])
LIVE_SECONDS = 0.5  # the least time between two rounds of news


@dataclass(frozen=True)
class Failure:
    kind: str
    subject: UUID
    error: str
    created_at: datetime


@router.get("/status")
def get_status(caller: Watcher) -> Status:
    with caller.transaction() as tx:
        return status_of(tx)


def failures(tx: Tx, paging: Paging, language: Language = "en") -> Page[Failure]:
    def failure(task: Task) -> Failure:
        error = explain(language, LifeloomError(**task.error or {}))
        return Failure(task.kind, task.subject, error, task.created_at)

    return page_of(tx, select(Task).where(col(Task.failed)), paging).map(failure)


@router.get("/failures")
def list_failures(caller: Reader, paging: Paged) -> Page[Failure]:
    with caller.transaction() as tx:
        return failures(tx, paging)


@router.post("/failures/retry", status_code=202)
def retry_failures(caller: Full, subject: UUID | None = None) -> dict[str, int]:
    """Retry what failed for one subject, or everything, and end a pause of the model."""
    with caller.transaction() as tx:
        resume(tx)
        return {"retried": outbox.retry_failed(tx, subject)}


@router.get("/live", response_class=EventSourceResponse)
async def live(caller: Reader, hub: TheHub) -> AsyncIterator[ServerSentEvent]:
    """Server-sent events that name what changed, such as `progress`, so a client can reload it."""
    topics, changed = set[str](), asyncio.Event()

    def note(topic: str) -> None:
        if ":" not in topic:  # the others are for Lifeloom's own processes
            topics.add(topic)
            changed.set()

    leave = hub.listen(caller.user_id, note)
    try:
        yield ServerSentEvent(data="ready")
        while await changed.wait():
            changed.clear()
            while topics:
                yield ServerSentEvent(data=topics.pop())
            await asyncio.sleep(LIVE_SECONDS)
    finally:
        leave()
