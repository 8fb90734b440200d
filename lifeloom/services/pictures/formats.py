"""Tell an image's format by its content, and whether the file is whole, without decoding it."""

import io
import re
from collections.abc import Callable
from dataclasses import dataclass

from PIL import Image
from PIL.GifImagePlugin import GifImageFile
from PIL.ImageFile import ImageFile
from PIL.JpegImagePlugin import JpegImageFile
from PIL.PngImagePlugin import PngImageFile
from PIL.WebPImagePlugin import WebPImageFile
from pillow_heif import HeifImageFile

from lifeloom.services.pictures import heic

_JPEG_START_OR_END = re.compile(rb"\xff[\xd8\xd9]")


@dataclass(frozen=True)
class Format:
    media_type: str
    # Used directly, as `Image.open` applies a process-wide pixel limit below a 200 MP photo.
    reader: type[ImageFile]
    is_whole: Callable[[bytes], bool]  # may instead raise what the reader raises


class _Exact(io.BytesIO):
    """Fails at the end of the data, which Pillow would take for the end of the picture."""

    def read(self, size: int | None = -1) -> bytes:
        if len(piece := super().read(size)) < (size or 0):
            raise OSError("cut off")
        return piece


def _png_is_whole(data: bytes) -> bool:
    try:
        PngImageFile(_Exact(data)).verify()
    except SyntaxError as error:  # damaged metadata spoils no picture
        if not re.search(r"checksum in b'[a-z]", str(error)):
            raise
    return b"IEND\xaeB`\x82" in data


def _jpeg_is_whole(data: bytes) -> bool:
    """Pillow stops at the pixels, past any thumbnail. More pictures or a video may follow them."""
    JpegImageFile(stream := _Exact(data))
    marker = _JPEG_START_OR_END.search(data, stream.tell())
    return marker is not None and marker[0] == b"\xff\xd9"


_PILLOWS_OWN = (
    Format("image/png", PngImageFile, _png_is_whole),
    Format("image/jpeg", JpegImageFile, _jpeg_is_whole),
    Format("image/gif", GifImageFile, lambda data: GifImageFile(_Exact(data)).n_frames > 0),
    Format("image/webp", WebPImageFile, lambda data: True),  # a cut one does not open
)


def identify(data: bytes) -> Format | None:
    for kind in _PILLOWS_OWN:
        _, accepts = Image.OPEN[str(kind.reader.format)]
        if accepts and accepts(data):
            return kind
    return Format("image/heic", HeifImageFile, heic.is_whole) if heic.is_heic(data) else None
