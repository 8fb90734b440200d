"""Turns a text file's bytes into text."""

from contextlib import suppress

import chardet

from lifeloom.core.errors import InvalidError

ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "gb18030", "cp1252"]
# Banks still write their country's old one.
NATIONAL = [*ENCODINGS, "big5hkscs", "cp932", "cp949", "cp1250", "cp1251", "cp1254"]


def decode(data: bytes, encodings: list[str] = ENCODINGS) -> str:
    encoding = chardet.detect(
        data, max_bytes=len(data) + 1, include_encodings=encodings, no_match_encoding=None
    )["encoding"]
    if encoding or b"\0" not in data:  # a log's colour codes pass for binary too
        with suppress(UnicodeDecodeError):
            return data.decode(encoding or "ascii")
    raise InvalidError("The file is not readable text. Save it as UTF-8, then upload it.")
