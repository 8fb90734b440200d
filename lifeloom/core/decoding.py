"""Turns a text file's bytes into text."""

import chardet

from lifeloom.core.errors import InvalidError

ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "cp1252"]


def decode(data: bytes) -> str:
    found = chardet.detect(
        data, max_bytes=len(data) + 1, include_encodings=ENCODINGS, no_match_encoding=None
    )
    try:
        return data.decode(found["encoding"] or "ascii")  # a log's colour codes pass for binary
    except UnicodeDecodeError:
        raise InvalidError(
            "The file is not readable text. Save it as UTF-8, then upload it."
        ) from None
