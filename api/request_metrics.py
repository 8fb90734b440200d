"""Counts and times requests by the pattern of their route, which holds nothing of the user's."""

import asyncio
import time
from http import HTTPMethod

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from lifeloom.core import logs, metrics


class Measuring:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            return await self._measured(scope, receive, send)
        if scope["type"] != "lifespan":
            return await self._app(scope, receive, send)
        flushing = asyncio.create_task(metrics.keep_flushing(scope["app"].state.lifeloom.engine))
        try:
            return await self._app(scope, receive, send)
        finally:
            flushing.cancel()

    async def _measured(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, is_counted = time.monotonic(), False

        def count(status: int) -> None:
            nonlocal is_counted
            method = scope["method"] if scope["method"] in HTTPMethod else "other"
            seconds, is_counted = time.monotonic() - started, True
            metrics.REQUESTS.observe(method, _route(scope), str(status), seconds=seconds)

        async def send_counted(message: Message) -> None:
            if message["type"] == "http.response.start":
                count(message["status"])
            await send(message)

        try:
            await self._app(scope, receive, send_counted)
        except Exception:
            logs.context.set({"route": _route(scope)})  # for the server, which logs it next
            if not is_counted:
                count(500)
            raise


def _route(scope: Scope) -> str:
    if not (pattern := getattr(scope.get("route"), "path", "")):
        return "other"
    prefix = "/api/v1" if scope["path"].startswith("/api/v1/") else ""
    return prefix + pattern.removeprefix(prefix)
