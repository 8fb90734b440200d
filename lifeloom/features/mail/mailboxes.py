"""The mbox format: mails one after another, each below a line that starts with `From `."""

import codecs
import re
from collections.abc import Iterator
from typing import IO

from lifeloom.features.mail.parsing import SEPARATOR

PIECE_BYTES = 8 * 1024 * 1024
MAX_MAIL_BYTES = 100 * 1024 * 1024
_QUOTED_FROM = re.compile(rb"^>(>*From )", re.M)
_FROM = re.compile(rb"^(>*From )", re.M)


def mails_in(file: IO[bytes]) -> Iterator[tuple[bytes, int]]:
    """Each mail, and where the next begins."""
    mail, end = bytearray(), file.tell()
    for line in iter(lambda: file.readline(PIECE_BYTES), b""):
        if SEPARATOR.match(line.removeprefix(codecs.BOM_UTF8)):
            if mail.strip():
                yield _QUOTED_FROM.sub(rb"\1", bytes(mail)), end
            mail.clear()
        elif len(mail) < MAX_MAIL_BYTES:
            mail += line
        end += len(line)
    if mail.strip():
        yield _QUOTED_FROM.sub(rb"\1", bytes(mail)), end


def quoted(mail: bytes) -> bytes:
    return _FROM.sub(rb">\1", mail)


def pieces(file: IO[bytes], size: int) -> Iterator[bytes]:
    for start in range(0, size, PIECE_BYTES):
        yield file.read(min(PIECE_BYTES, size - start))
