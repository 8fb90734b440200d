"""Turns a text file's bytes into text."""

from contextlib import suppress

import chardet

from lifeloom.core.errors import InvalidError

ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "gb18030", "cp1252"]


def decode(data: bytes) -> str:
    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=ENCODINGS)
    with suppress(UnicodeDecodeError):  # cut off inside a character
        if found["encoding"]:
            return data.decode(found["encoding"])
    raise InvalidError("The file is not readable text. Save it as UTF-8, then upload it.")
