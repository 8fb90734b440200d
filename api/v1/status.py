"""Background work: how much is left, what failed, and live news of it."""

import asyncio
from collections.abc import AsyncIterator
from uuid import UUID

from fastapi.sse import EventSourceResponse, ServerSentEvent

from api.access import Reader
from api.hub import TheHub
from api.routing import FullTx, ReaderTx, Router, WatcherTx
from api.v1.common import Paged
from lifeloom.core import failures
from lifeloom.core.paging import Page
from lifeloom.services.status import Status, resume, status_of

router = Router(tags=["status"])
LIVE_SECONDS = 0.5  # the least time between two rounds of news


@router.get("/status")
def get_status(tx: WatcherTx) -> Status:
    return status_of(tx)


@router.get("/failures")
def list_failures(tx: ReaderTx, paging: Paged) -> Page[failures.FailureView]:
    return failures.list_failures(tx, paging)


@router.post("/failures/retry", status_code=202)
def retry_failures(tx: FullTx, subject: UUID | None = None) -> dict[str, int]:
    """Retry what failed for one subject, or everything, and end a pause of the model."""
    resume(tx)
    return {"retried": failures.retry(tx, subject)}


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
