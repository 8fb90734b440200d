"""Read orientation and capture time from an image's EXIF and XMP, without decoding it."""

import io
import re
import struct
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from PIL import ExifTags, Image
from PIL.PngImagePlugin import ChunkStream

_XMP_TIME = re.compile(
    rb"(?:exif:DateTimeOriginal|photoshop:DateCreated|xmp:CreateDate)(?:>|=[\"'])([^<\"']+)"
)
_TIME = re.compile(r"(\d{4})[:-](\d\d)[:-](\d\d)[ T](\d\d:\d\d(?::\d\d)?)(?:\.\d+)?(.*)")
_OFFSET = re.compile(r"Z|[+-](?:0\d|1[0-4]):?[0-5]\d")


@dataclass(frozen=True)
class Metadata:
    orientation: int
    taken_at: datetime | None


def read_metadata(image: Image.Image, data: bytes) -> Metadata:
    """Damaged metadata counts as absent, since the picture itself may be fine."""
    orientation, times = 1, []
    with suppress(OSError, SyntaxError, TypeError, ValueError, struct.error):
        if image.format == "PNG" and (found := _png_exif(data)):
            image.info["exif"] = found
        exif = Image.Image.getexif(image)  # The PNG override would decode.
        if exif.get(ExifTags.Base.Orientation) in range(2, 9):
            orientation = int(exif[ExifTags.Base.Orientation])
        tags = exif.get_ifd(ExifTags.IFD.Exif)
        time = str(tags.get(ExifTags.Base.DateTimeOriginal, "")).strip("\0 ")
        times.append(time + str(tags.get(ExifTags.Base.OffsetTimeOriginal, "")))
    if isinstance(xmp := image.info.get("xmp"), bytes):
        times += [time.decode("latin-1") for time in _XMP_TIME.findall(xmp)]
    return Metadata(orientation, next(filter(None, map(_parse_time, times)), None))


def _png_exif(data: bytes) -> bytes | None:
    """Pillow's reader reaches EXIF that follows the pixels only by decoding them."""
    chunks, end = ChunkStream(stream := io.BytesIO(data)), 8
    while True:
        stream.seek(end)
        name, start, length = chunks.read()
        if name in (b"eXIf", b"IEND"):
            return stream.read(length) if name == b"eXIf" else None
        end = start + length + 4  # past the checksum


def _parse_time(text: str) -> datetime | None:
    if not (match := _TIME.match(text.strip())):
        return None
    year, month, day, time, rest = match.groups()
    offset = _OFFSET.match(rest)
    try:
        moment = datetime.fromisoformat(f"{year}-{month}-{day}T{time}{offset[0] if offset else ''}")
    except ValueError:
        return None
    # An unset clock reads 1904 or 1970.
    return moment if 1970 < moment.year < 2200 else None
