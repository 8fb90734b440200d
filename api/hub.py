"""Hands what other processes announce to the requests that wait for it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated

from fastapi import Depends, Request

from lifeloom.core.announcements import announcements


class Hub:
    def __init__(self) -> None:
        self._listeners: dict[int, set[Callable[[str], None]]] = {}

    async def run(self, database_url: str) -> None:
        async for news in announcements(database_url):
            if news:
                for listener in list(self._listeners.get(news.user_id, ())):
                    listener(news.topic)

    @contextmanager
    def listening(self, user_id: int, listener: Callable[[str], None]) -> Iterator[None]:
        """`listener` is called on the event loop with each of the user's topics."""
        listeners = self._listeners.setdefault(user_id, set())
        listeners.add(listener)
        try:
            yield
        finally:
            listeners.discard(listener)


async def _hub(request: Request) -> Hub:
    hub: Hub = request.app.state.hub
    return hub


TheHub = Annotated[Hub, Depends(_hub)]
