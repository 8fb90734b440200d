"""A request's body arrives before the request takes a place, so a slow sender holds up nobody."""

import io
from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from typing import IO

from fastapi import Request
from starlette.concurrency import run_in_threadpool
from starlette.types import Message, Receive

from api.access import app_of
from lifeloom.core.file_parts import PART_BYTES, ScratchFile

IN_MEMORY_BYTES = 1024 * 1024  # a larger body waits on disk, encrypted


async def set_aside(request: Request, held: ExitStack) -> tuple[int, Receive]:
    """Its size, and a `receive` that gives it again, even if the sender has left since."""
    file: IO[bytes] = io.BytesIO()
    async for piece in request.stream():
        if isinstance(file, io.BytesIO) and file.tell() + len(piece) > IN_MEMORY_BYTES:
            piece = file.getvalue() + piece
            scratch = ScratchFile(app_of(request).settings.home)
            file = held.enter_context(io.BufferedRandom(scratch))
        if isinstance(file, io.BytesIO):
            file.write(piece)
        else:
            await run_in_threadpool(file.write, piece)
    size = file.tell()
    file.seek(0)

    async def again() -> Message:
        if file.closed:
            return await request.receive()
        body = file.read() if size <= IN_MEMORY_BYTES else await _next_part(file)
        if not (has_more := file.tell() < size):
            file.close()
        return {"type": "http.request", "body": body, "more_body": has_more}

    return size, again


async def _next_part(file: IO[bytes]) -> bytes:
    return await run_in_threadpool(file.read, PART_BYTES)


def pausing_at_end(receive: Receive, pause: Callable[[int], Awaitable[None]]) -> Receive:
    """For a route that sets its body aside itself. `pause` is given the size."""
    size = 0

    async def pausing() -> Message:
        nonlocal size
        message = await receive()
        size += len(message.get("body", b""))
        if message["type"] == "http.request" and not message.get("more_body"):
            await pause(size)
        return message

    return pausing
