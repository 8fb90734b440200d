"""Tells a story in a thread of its own, which goes on if the client leaves."""

import asyncio
import json
import logging
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor

from fastapi.sse import format_sse_event
from pydantic import BaseModel

from api.access import Caller
from lifeloom.core.accounts.users import language_for
from lifeloom.core.errors import LifeloomError
from lifeloom.core.language import explain
from lifeloom.core.logs import describe
from lifeloom.features.stories import telling
from lifeloom.features.stories.drafting import Emit
from lifeloom.features.stories.models import Story

KEEP_ALIVE_SECONDS = 15
# A story waits on a model for long, so it stays out of the threads that serve other requests.
_tellers = ThreadPoolExecutor(8, thread_name_prefix="story")

log = logging.getLogger(__name__)


def start(caller: Caller, order: telling.Order) -> asyncio.Future[Story]:
    return asyncio.wrap_future(_tellers.submit(telling.tell, caller.app, caller.user_id, order))


async def events(
    caller: Caller, order: telling.Order, view: type[BaseModel]
) -> AsyncIterator[bytes]:
    loop, queue = asyncio.get_running_loop(), asyncio.Queue[tuple[str, str]]()

    def put(name: str, data: str) -> None:
        loop.call_soon_threadsafe(queue.put_nowait, (name, data))

    _tellers.submit(_tell, caller, order, view, put)
    name = ""
    while name not in ("done", "error"):
        try:
            name, data = await asyncio.wait_for(queue.get(), KEEP_ALIVE_SECONDS)
            yield format_sse_event(event=name, data_str=data)
        except TimeoutError:
            yield format_sse_event(comment="working")


def _tell(caller: Caller, order: telling.Order, view: type[BaseModel], put: Emit) -> None:
    def emit(name: str, text: str, key: str = "text") -> None:
        put(name, json.dumps({key: text}, ensure_ascii=False))

    language = None
    try:
        with caller.transaction() as tx:
            language = language_for(tx)
        story = telling.tell(caller.app, caller.user_id, order, emit)
        put("done", view.model_validate(story).model_dump_json())
    except Exception as error:  # noqa: BLE001 - the stream must end, whatever went wrong
        if not isinstance(error, LifeloomError):
            log.warning("a story failed: %s", describe(error))
            error = LifeloomError("Something went wrong. The API's log says where.")
        emit("error", explain(language or "en", error), "detail")
