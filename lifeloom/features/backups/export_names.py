"""File names that are safe on Linux, macOS and Windows, whatever the user's text holds."""

import re
import unicodedata
from datetime import datetime, tzinfo
from uuid import UUID

from lifeloom.services.events.models import Upload

MAX_STEM_BYTES = 150
_UNSAFE = re.compile(r"[^\w .,()&+@=-]+")
_SUFFIX = re.compile(r"\.[A-Za-z0-9]{1,10}\Z")


def safe_stem(text: str) -> str:
    plain = _UNSAFE.sub("_", unicodedata.normalize("NFC", text))
    return plain.encode()[:MAX_STEM_BYTES].decode(errors="ignore").strip(" .") or "_"


def dated_name(moment: datetime, title: str, row_id: UUID) -> str:
    """The id keeps equal titles apart, and finds the row in the JSON and CSV files."""
    return f"{moment.year}/{moment.date()} {safe_stem(title)} {row_id.hex[-12:]}"


def original_path(upload: Upload, zone: tzinfo) -> str:
    """A folder of its own lets the file keep its name."""
    suffix = found[0] if (found := _SUFFIX.search(upload.filename)) else ""
    stem = safe_stem(upload.filename.removesuffix(suffix))
    if re.match(r"(con|prn|aux|nul|com\d|lpt\d) *(\.|$)", stem, re.I):  # Windows's devices
        stem = f"_{stem}"
    day = upload.occurred_at.astimezone(zone).date()
    return f"files/{day.year}/{day} {upload.id.hex[-12:]}/{stem}{suffix}"
