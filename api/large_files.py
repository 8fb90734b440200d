"""Receives files of any allowed size, with none of them in memory, or on disk in clear."""

from collections.abc import Callable, Coroutine
from typing import Any, BinaryIO, cast

from fastapi import HTTPException, Request, Response
from fastapi.routing import APIRoute
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData
from starlette.formparsers import MultiPartException, MultiPartParser

from api.access import app_of
from api.bodies import IN_MEMORY_BYTES
from api.gate import is_multipart
from lifeloom.core.accounts import quota
from lifeloom.core.errors import InvalidError
from lifeloom.core.file_parts import ScratchFile, Section
from lifeloom.core.upload_limits import check_size

FORM_BYTES = 1024 * 1024  # allowed for the rest of the form
CHECKED_FIRST_BYTES = 256 * 1024 * 1024  # a larger file that does not fit is not even received


class _Parser(MultiPartParser):
    """Starlette has no public name for the part being read, and no way to choose its file."""

    def __init__(self, request: Request) -> None:
        super().__init__(request.headers, request.stream(), max_fields=10)
        self._folder = app_of(request).settings.home
        self._declared = int(request.headers.get("content-length", 0))
        self.scratch: ScratchFile | None = None  # one for all parts, which may be a thousand

    def on_headers_finished(self) -> None:
        super().on_headers_finished()
        if (part := self._current_part.file) and not 0 < self._declared <= IN_MEMORY_BYTES:
            self.scratch = self.scratch or ScratchFile(self._folder)
            part.file = cast(BinaryIO, Section(self.scratch))


class _OneFileParser(_Parser):
    """Refuses a file as soon as it is known to be too large."""

    def on_headers_finished(self) -> None:
        super().on_headers_finished()
        if part := self._current_part.file:
            if any(not isinstance(value, str) for _, value in self.items):
                raise InvalidError("Send one file here, or several to /api/v1/uploads/batch.")
            check_size(part.filename or "", self._declared - FORM_BYTES)

    def on_part_data(self, data: bytes, start: int, end: int) -> None:
        super().on_part_data(data, start, end)
        if part := self._current_part.file:
            check_size(part.filename or "", part.size or 0)


class _ParsedRequest(Request):
    def __init__(self, request: Request, form: FormData) -> None:
        super().__init__(request.scope, request.receive)
        self._parsed = form

    async def form(self, **limits: Any) -> FormData:  # type: ignore[override]
        return self._parsed


def _check_room(request: Request, size: int) -> None:
    with app_of(request).transaction(request.state.principal.user_id) as tx:
        quota.check_room(tx, size)


class LargeFilesRoute(APIRoute):
    parser = _Parser

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def parsed_first(request: Request) -> Response:
            if not is_multipart(request):
                return await handle(request)
            if (size := int(request.headers.get("content-length", 0))) > CHECKED_FIRST_BYTES:
                await run_in_threadpool(_check_room, request, size)
            parser = self.parser(request)
            try:
                return await handle(_ParsedRequest(request, await parser.parse()))
            except MultiPartException as error:
                raise HTTPException(400, error.message) from None
            finally:
                if parser.scratch:
                    parser.scratch.close()

        return parsed_first


class LargeFileRoute(LargeFilesRoute):
    parser = _OneFileParser
