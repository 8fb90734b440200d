"""Keeps one user from taking a whole API process, and ends the streams of a revoked credential."""

import asyncio
import re
from collections import defaultdict
from contextlib import ExitStack, suppress

import anyio
from fastapi import Request
from starlette.concurrency import run_in_threadpool
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from api.access import app_of, identify
from api.hub import MISSED
from api.problems import problem_response
from lifeloom.core.accounts.credentials import REVOKED_TOPIC
from lifeloom.core.accounts.users import owner_id
from lifeloom.core.database import DOWN_ERRORS
from lifeloom.core.errors import RateLimitedError, UnauthenticatedError
from lifeloom.core.rate_limits import AtOnce, PerMinute

# For each invited user. The process has 40 threads for requests.
REQUESTS_AT_ONCE = 16  # more wait their turn
LIVE_STREAMS = 20
EXPORTS_AT_ONCE = 2  # each holds a database connection
STORIES_AT_ONCE = 2
TESTS_AT_ONCE = 4
TESTS_A_MINUTE = 30
# Requests that make the server try an address while the caller waits.
_TEST = re.compile(
    r"/api/v1/(.*[/-](test|sign-in)|settings/model/names|receivers|(sources|chat-apps)(/[^/]+)?)"
)


class FairUse:
    """Runs inside the gate, which says who is calling."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._turns = defaultdict[int, asyncio.Semaphore](
            lambda: asyncio.Semaphore(REQUESTS_AT_ONCE)
        )
        self._lasting = {
            re.compile("GET .*/live"): AtOnce(LIVE_STREAMS),
            re.compile("GET .*/(export|garmin/replies)"): AtOnce(EXPORTS_AT_ONCE),
            re.compile("POST .*/stories"): AtOnce(STORIES_AT_ONCE),
        }
        self._tests, self._test_rate = AtOnce(TESTS_AT_ONCE), PerMinute(TESTS_A_MINUTE)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not (principal := scope.get("state", {}).get("principal")):
            return await self._app(scope, receive, send)
        request, user_id = Request(scope), principal.user_id
        with ExitStack() as held, ExitStack() as turn, anyio.CancelScope() as answering:
            if user_id != owner_id(app_of(request)):
                try:
                    self._admit(request, user_id, held)
                except RateLimitedError as error:
                    return await problem_response(request, error)(scope, receive, send)
                await self._turns[user_id].acquire()
                turn.callback(self._turns[user_id].release)

            async def send_watched(message: Message) -> None:
                if message["type"] == "http.response.start":
                    turn.close()
                    if message["status"] == 200 and b"content-length" not in dict(
                        message["headers"]
                    ):
                        _cut_when_revoked(request, answering, held)
                await send(message)

            await self._app(scope, receive, send_watched)
        return None

    def _admit(self, request: Request, user_id: int, held: ExitStack) -> None:
        path = request.scope["path"]
        for pattern, limit in self._lasting.items():
            if pattern.fullmatch(f"{request.method} {path}"):
                held.enter_context(limit.place(user_id))
        if request.method in ("POST", "PATCH", "PUT") and _TEST.fullmatch(path):
            held.enter_context(self._tests.place(user_id))
            self._test_rate.count(user_id)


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
