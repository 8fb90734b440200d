"""A ZIP file as a stream, so that none of it touches the server's disk."""

import io
import zipfile
from collections.abc import Buffer, Callable, Generator, Iterable
from contextlib import closing
from datetime import datetime

_SEND_BYTES = 256 * 1024

type Entry = tuple[str, Iterable[bytes]]  # a path, and content to be read before the next entry


class _Outgoing(io.RawIOBase):
    """Cannot seek, so `zipfile` writes each size after its file."""

    def __init__(self) -> None:
        self.waiting = bytearray()

    def write(self, data: Buffer) -> int:
        self.waiting += data
        return len(memoryview(data))

    def take(self) -> bytes:
        taken, self.waiting = bytes(self.waiting), bytearray()
        return taken


def zipped(
    entries: Generator[Entry], now: datetime, is_packed: Callable[[str], bool] = lambda path: False
) -> Generator[bytes]:
    """What `is_packed` already is not compressed again."""
    outgoing = _Outgoing()
    with zipfile.ZipFile(outgoing, "w") as archive, closing(entries):
        for path, content in entries:
            info = zipfile.ZipInfo(path, now.timetuple()[:6])
            info.compress_type = zipfile.ZIP_DEFLATED
            # Python 3.12 has no public name for this.
            info._compresslevel = 0 if is_packed(path) else 1  # type: ignore[attr-defined]
            with archive.open(info, "w", force_zip64=True) as member:
                for piece in content:
                    member.write(piece)
                    if len(outgoing.waiting) >= _SEND_BYTES:
                        yield outgoing.take()
    yield outgoing.take()
