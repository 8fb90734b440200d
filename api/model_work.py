"""Runs what waits on a model in threads of each user's own, apart from those for requests."""

import asyncio
from collections import defaultdict
from collections.abc import Callable

from anyio import CapacityLimiter, to_thread

from api import places
from api.hub import Hub

AT_ONCE = 32  # for each user; more wait their turn

_places = defaultdict[int, CapacityLimiter](lambda: CapacityLimiter(AT_ONCE))
_running: set[object] = set()  # the event loop alone would not keep a task alive


def start[T](
    hub: Hub, user_id: int, work: Callable[[], T], stop_topic: str, stop: Callable[[], object]
) -> asyncio.Future[T]:
    """The work goes on if the client leaves. When its topic is announced, `stop` is called."""

    def on_topic(topic: str) -> None:
        if topic == stop_topic:
            stop()

    places.CURRENT.get().give_up()
    leave = hub.listen(user_id, on_topic)
    task = asyncio.create_task(to_thread.run_sync(work, limiter=_places[user_id]))
    _running.add(task)
    task.add_done_callback(_running.remove)
    task.add_done_callback(lambda _: leave())
    return asyncio.shield(task)
