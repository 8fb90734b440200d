"""A large JSON body may hold long texts, but not millions of values: each becomes an object."""

import re
from collections.abc import Callable, Coroutine
from contextlib import suppress
from itertools import islice
from typing import Any

from fastapi import Request, Response
from fastapi.routing import APIRoute
from starlette.concurrency import run_in_threadpool

from lifeloom.core import heap
from lifeloom.core.errors import TooLargeError

MAX_TOKENS = 500_000
_TOKEN = re.compile(rb'"(?:[^"\\\0]++|\\[^\0])*+"?|[,\[{]')  # a NUL is UTF-16, and ends a string


def check_values(body: bytes) -> None:
    if any(islice(_TOKEN.finditer(body), MAX_TOKENS, None)):
        raise TooLargeError("The request holds too many values. Send less at a time.")


class LargeJsonRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def checked_first(request: Request) -> Response:
            if len(await request.body()) > MAX_TOKENS:
                await run_in_threadpool(check_values, await request.body())
                with suppress(ValueError, RecursionError):  # FastAPI words the error
                    await request.json()
                    request._body = b"{}"  # Starlette would keep the bytes beside the values
                await run_in_threadpool(heap.trim)
            return await handle(request)

        return checked_first
