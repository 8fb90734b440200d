"""Tells a story in a thread of its own, which goes on if the client leaves."""

import asyncio
import json
import logging
from collections.abc import AsyncIterator, Callable

from fastapi.sse import format_sse_event
from pydantic import BaseModel

from api import model_work
from api.access import Caller
from api.hub import Hub
from lifeloom.core.accounts.users import language_for
from lifeloom.core.errors import ConflictError, LifeloomError
from lifeloom.core.language import explain
from lifeloom.core.logs import describe
from lifeloom.core.stopping import Stop, StoppedError
from lifeloom.features.stories import telling
from lifeloom.features.stories.drafting import Emit
from lifeloom.features.stories.models import Story

KEEP_ALIVE_SECONDS = 15

log = logging.getLogger(__name__)


def start(caller: Caller, hub: Hub, order: telling.Order) -> asyncio.Future[Story]:
    return _until_stopped(caller, hub, order, lambda: _story(caller, order))


def _until_stopped[T](
    caller: Caller, hub: Hub, order: telling.Order, tell: Callable[[], T]
) -> asyncio.Future[T]:
    stop, topic = Stop(), telling.stop_topic(order.profile_id)
    return model_work.start(hub, caller.user_id, stop.heeded()(tell), topic, stop.set)


def _story(caller: Caller, order: telling.Order, emit: Emit | None = None) -> Story:
    try:
        return telling.tell(caller.app, caller.user_id, order, emit)
    except StoppedError:
        raise ConflictError("The story was stopped, and was not kept.") from None


async def events(
    caller: Caller, hub: Hub, order: telling.Order, view: type[BaseModel]
) -> AsyncIterator[bytes]:
    loop, queue = asyncio.get_running_loop(), asyncio.Queue[tuple[str, str]]()

    def put(name: str, data: str) -> None:
        loop.call_soon_threadsafe(queue.put_nowait, (name, data))

    _until_stopped(caller, hub, order, lambda: _tell(caller, order, view, put))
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
        story = _story(caller, order, emit)
        put("done", view.model_validate(story).model_dump_json())
    except Exception as error:  # noqa: BLE001 - the stream must end, whatever went wrong
        if not isinstance(error, LifeloomError):
            log.warning("a story failed: %s", describe(error))
            error = LifeloomError("Something went wrong. The API's log says where.")
        emit("error", explain(language or "en", error), "detail")
