"""A ZIP file that is made while it is sent."""

from collections.abc import Generator

import anyio
from fastapi.responses import StreamingResponse
from starlette.concurrency import run_in_threadpool
from starlette.types import Receive, Scope, Send


class ZipDownload(StreamingResponse):
    """Starlette drops the generator of a broken download, whose transaction would stay open."""

    media_type = "application/zip"

    def __init__(self, pieces: Generator[bytes], name: str) -> None:
        super().__init__(pieces, headers={"Content-Disposition": f'attachment; filename="{name}"'})
        self._pieces = pieces

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:
            with anyio.CancelScope(shield=True):
                await run_in_threadpool(self._pieces.close)
