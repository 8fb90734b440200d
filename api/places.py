"""The places in which requests are worked on. One that waits for a place holds no thread and no
database connection, so a flood of any size slows only its own route, for its own user."""

import asyncio
import re
from collections import Counter
from collections.abc import Hashable
from contextvars import ContextVar
from typing import NamedTuple

from api.access import SAFE_METHODS

MB = 1024 * 1024
THREADS = 64  # more than the shared places, and fewer than the pool's connections
READS_A_ROUTE, CHANGES_A_ROUTE = 8, 4  # for one user
A_USER = 16  # reads, and as many changes
SHARED = 24  # reads, and as many changes. A user who has no place gets one even past this.
# Bytes of bodies. The one that crosses a limit is let in, so a large one is never passed over.
BODIES_A_USER, FILES_IN_ALL = 32 * MB, 64 * MB
TEXT_IN_ALL = 32 * MB  # parsed, it takes several times its size
_ID = re.compile(r"/[^/]*\d[^/]*")


class Need(NamedTuple):
    what: Hashable
    limit: int
    amount: int = 1
    unless_idle: Hashable = None  # the limit is waived while nothing of this is taken


def needs_of(user_id: int, method: str, path: str) -> list[Need]:
    is_read = method in SAFE_METHODS or path.endswith("/stop")
    return [
        Need((user_id, method, _ID.sub("/", path)), READS_A_ROUTE if is_read else CHANGES_A_ROUTE),
        Need((user_id, is_read), A_USER),
        Need(is_read, SHARED, unless_idle=(user_id, is_read)),
    ]


def memory_for(user_id: int, size: int, *, is_files: bool) -> list[Need]:
    shared = Need("files", FILES_IN_ALL, size) if is_files else Need("text", TEXT_IN_ALL, size)
    return [Need((user_id, "bodies"), BODIES_A_USER, size), shared] if size > MB else []


class Places:
    """Of the requests whose needs can be met, the earliest goes first."""

    def __init__(self) -> None:
        self._taken = Counter[Hashable]()
        self._waiting: dict[Place, None] = {}

    def join(self, place: "Place") -> None:
        self._waiting[place] = None
        self._try(place)

    def leave(self, place: "Place") -> None:
        if place in self._waiting:
            del self._waiting[place]
        elif place.needs:
            self._taken -= Counter({need.what: need.amount for need in place.needs})
            for each in list(self._waiting):
                self._try(each)

    def _try(self, place: "Place") -> None:
        taken = self._taken
        if all(
            taken[need.what] < need.limit or (need.unless_idle and not taken[need.unless_idle])
            for need in place.needs
        ):
            taken.update({need.what: need.amount for need in place.needs})
            del self._waiting[place]
            place.granted.set()


class Place:
    """One request's."""

    def __init__(self, places: Places) -> None:
        self._places, self.granted = places, asyncio.Event()
        self.needs: list[Need] = []

    async def take(self, needs: list[Need]) -> None:
        self.needs = needs
        self._places.join(self)
        await self.granted.wait()

    def give_up(self) -> None:
        self._places.leave(self)
        self.needs = []


CURRENT = ContextVar[Place]("place")
