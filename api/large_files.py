"""Receives one file of any allowed size, with none of it on disk in clear."""

import io
from collections.abc import Callable, Coroutine
from typing import Any, BinaryIO, cast

from fastapi import HTTPException, Request, Response
from fastapi.routing import APIRoute
from starlette.datastructures import FormData
from starlette.formparsers import MultiPartException, MultiPartParser

from api.access import app_of
from lifeloom.core.errors import InvalidError
from lifeloom.core.file_parts import ScratchFile
from lifeloom.core.upload_limits import MAX_UPLOAD_BYTES, check_size

FORM_BYTES = 1024 * 1024  # allowed for the rest of the form


class _Parser(MultiPartParser):
    """Starlette has no public name for the part being read, and no way to choose its file."""

    def __init__(self, request: Request) -> None:
        super().__init__(request.headers, request.stream(), max_fields=10)
        self._folder = app_of(request).settings.home
        self._declared = int(request.headers.get("content-length", 0))

    def on_headers_finished(self) -> None:
        super().on_headers_finished()
        if part := self._current_part.file:
            if any(not isinstance(value, str) for _, value in self.items):
                raise InvalidError("Send one file here, or several to /api/v1/uploads/batch.")
            check_size(part.filename or "", self._declared - FORM_BYTES)
            if not 0 < self._declared <= MAX_UPLOAD_BYTES:
                part.file = cast(BinaryIO, io.BufferedRandom(ScratchFile(self._folder)))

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


class LargeFileRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def parsed_first(request: Request) -> Response:
            return await handle(_ParsedRequest(request, await _form_of(request)))

        return parsed_first


async def _form_of(request: Request) -> FormData:
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        return FormData()
    try:
        return await _Parser(request).parse()
    except MultiPartException as error:
        raise HTTPException(400, error.message) from None
