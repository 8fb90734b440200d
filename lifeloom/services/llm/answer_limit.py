"""Keeps an invited user's model server from filling the memory."""

from collections.abc import Iterator
from typing import cast

import httpx2

MAX_BYTES = 32 * 1024 * 1024
_COMPRESSED = "the answer is compressed, though it was asked not to be"


def ask_for_plain(request: httpx2.Request) -> None:
    request.headers["Accept-Encoding"] = "identity"


def bound(response: httpx2.Response) -> None:
    if response.headers.get("content-encoding", "identity") != "identity":
        raise httpx2.DecodingError(_COMPRESSED)
    response.stream = _Bounded(cast(httpx2.SyncByteStream, response.stream))


class _Bounded(httpx2.SyncByteStream):
    def __init__(self, stream: httpx2.SyncByteStream) -> None:
        self._stream = stream

    def __iter__(self) -> Iterator[bytes]:
        size = 0
        for piece in self._stream:
            if (size := size + len(piece)) > MAX_BYTES:
                raise httpx2.ReadError(f"the answer is larger than {MAX_BYTES >> 20} MB")
            yield piece

    def close(self) -> None:
        self._stream.close()
