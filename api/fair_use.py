"""Keeps one user from taking a whole API process, and ends the streams of a revoked credential."""

import asyncio
import re
from contextlib import ExitStack, suppress

import anyio
from fastapi import Request
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from api import bodies, places
from api.access import SAFE_METHODS, app_of, identify
from api.gate import brings_files
from api.hub import MISSED
from api.problems import problem_response
from lifeloom.core import heap
from lifeloom.core.accounts.credentials import REVOKED_TOPIC
from lifeloom.core.accounts.users import owner_id
from lifeloom.core.app import SYSTEM
from lifeloom.core.database import DOWN_ERRORS
from lifeloom.core.errors import LifeloomError, UnauthenticatedError
from lifeloom.core.file_parts import PART_BYTES
from lifeloom.core.rate_limits import AtOnce, PerMinute
from lifeloom.core.upload_limits import MAX_UPLOAD_BYTES
from lifeloom.services.intake import large_reads

EXPORTS_AT_ONCE = 2  # each holds a database connection
# For each invited user.
LIVE_STREAMS = 20
STORIES_AT_ONCE = 2
TESTS_AT_ONCE = 4
TESTS_A_MINUTE = 30
_EXPORT = re.compile("GET .*/(export|garmin/replies)")
# Requests that make the server try an address while the caller waits.
_TEST = re.compile(
    r"/api/v1/(.*[/-](test|sign-in)|settings/model/names|receivers|(sources|chat-apps)(/[^/]+)?)"
)


class FairUse:
    """Runs inside the gate, which says who is calling."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._places, self._exports = places.Places(), AtOnce(EXPORTS_AT_ONCE)
        self._lasting = {
            re.compile("GET .*/live"): AtOnce(LIVE_STREAMS),
            re.compile("POST .*/stories"): AtOnce(STORIES_AT_ONCE),
        }
        self._tests, self._test_rate = AtOnce(TESTS_AT_ONCE), PerMinute(TESTS_A_MINUTE)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request, place = Request(scope, receive), places.Place(self._places)
        principal = scope.get("state", {}).get("principal")
        user_id = principal.user_id if principal else SYSTEM  # strangers count as one user
        with ExitStack() as held, anyio.CancelScope() as answering:
            held.callback(places.CURRENT.reset, places.CURRENT.set(place))
            held.callback(place.give_up)
            try:
                if principal:
                    self._admit(request, user_id, held)
                receive = await _in_turn(request, user_id, place, held)
            except ClientDisconnect:
                return None
            except (LifeloomError, OSError) as error:
                return await problem_response(request, error)(scope, receive, send)

            async def send_watched(message: Message) -> None:
                if message["type"] == "http.response.start":
                    place.give_up()
                    is_stream = b"content-length" not in dict(message["headers"])
                    if principal and is_stream and message["status"] == 200:
                        _cut_when_revoked(request, answering, held)
                await send(message)

            await self._app(scope, receive, send_watched)
        return None

    def _admit(self, request: Request, user_id: int, held: ExitStack) -> None:
        path = request.scope["path"]
        if _EXPORT.fullmatch(asked := f"{request.method} {path}"):
            held.enter_context(self._exports.place(user_id))
        if user_id == owner_id(app_of(request)):
            return
        for pattern, limit in self._lasting.items():
            if pattern.fullmatch(asked):
                held.enter_context(limit.place(user_id))
        if request.method in ("POST", "PATCH", "PUT") and _TEST.fullmatch(path):
            held.enter_context(self._tests.place(user_id))
            self._test_rate.count(user_id)


async def _in_turn(request: Request, user_id: int, place: places.Place, held: ExitStack) -> Receive:
    """The route can start on the request only once its body is here and it has a place."""
    needs, is_files = (
        places.needs_of(user_id, request.method, request.scope["path"]),
        brings_files(request),
    )

    async def take_place(size: int) -> None:
        if size > 2 * PART_BYTES:
            held.callback(asyncio.get_running_loop().run_in_executor, None, heap.trim)
        if size > MAX_UPLOAD_BYTES and request.scope["path"] == "/api/v1/uploads":
            size = 2 * PART_BYTES  # an archive is stored a part at a time
        elif size > large_reads.LARGE_BYTES:
            held.enter_context(large_reads.receiving(app_of(request).settings.home))
        await place.take(needs + places.memory_for(user_id, size, is_files=is_files))

    if request.method in SAFE_METHODS:
        await take_place(0)
        return request.receive
    if is_files:
        return bodies.pausing_at_end(request.receive, take_place)
    size, receive = await bodies.set_aside(request, held)
    await take_place(size)
    return receive


def _cut_when_revoked(request: Request, answering: anyio.CancelScope, held: ExitStack) -> None:
    revoked = asyncio.Event()

    def on_topic(topic: str) -> None:
        if topic in (REVOKED_TOPIC, MISSED):
            revoked.set()

    async def watch() -> None:
        try:
            while await revoked.wait():
                revoked.clear()
                with suppress(*DOWN_ERRORS):  # the hub says so again when it is back
                    await run_in_threadpool(identify, request)
        except UnauthenticatedError:
            answering.cancel()

    held.callback(request.app.state.hub.listen(request.state.principal.user_id, on_topic))
    held.callback(asyncio.create_task(watch()).cancel)
