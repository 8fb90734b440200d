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
from lifeloom.core import tasks
from lifeloom.core.errors import LifeloomError
from lifeloom.core.paging import Page, page_of
from lifeloom.core.tasks import Task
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


@router.get("/failures")
def list_failures(caller: Reader, paging: Paged) -> Page[Failure]:
    with caller.transaction() as tx:
        page = page_of(tx, select(Task).where(col(Task.failed)), paging)
    return page.map(
        lambda task: Failure(
            task.kind, task.subject, str(LifeloomError(**task.error or {})), task.created_at
        )
    )


@router.post("/failures/retry", status_code=202)
def retry_failures(caller: Full) -> dict[str, int]:
    """Retry everything that failed, and end a pause of the model."""
    with caller.transaction() as tx:
        resume(tx)
        return {"retried": tasks.retry_failed(tx)}


@router.get("/live", response_class=EventSourceResponse)
async def live(caller: Reader, hub: TheHub) -> AsyncIterator[ServerSentEvent]:
    """Server-sent events that name what changed, such as `progress`, so a client can reload it."""
    topics, changed = set[str](), asyncio.Event()

    def note(topic: str) -> None:
        if ":" not in topic:  # the others are for Lifeloom's own processes
            topics.add(topic)
            changed.set()

    with hub.listening(caller.user_id, note):
        yield ServerSentEvent(data="ready")
        while await changed.wait():
            changed.clear()
            while topics:
                yield ServerSentEvent(data=topics.pop())
            await asyncio.sleep(LIVE_SECONDS)
