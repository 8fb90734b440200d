"""Tell an image's format by its content, and whether the file is whole, without decoding it."""

import re
import struct
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from PIL.GifImagePlugin import GifImageFile
from PIL.ImageFile import ImageFile
from PIL.JpegImagePlugin import JpegImageFile
from PIL.PngImagePlugin import PngImageFile
from PIL.WebPImagePlugin import WebPImageFile
from pillow_heif import HeifImageFile

# Any marker but a stuffed zero, a restart or a fill byte: those occur inside compressed data.
_JPEG_MARKER = re.compile(rb"\xff[\xc0-\xcf\xd8-\xfe]")
_HEVC_BRANDS = {b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx"}


@dataclass(frozen=True)
class Format:
    media_type: str
    # Used directly, as `Image.open` applies a process-wide pixel limit below a 200 MP photo.
    reader: type[ImageFile]
    is_whole: Callable[[bytes], bool]


def identify(data: bytes) -> Format | None:
    if data.startswith(b"\x89PNG\r\n\x1a\n"):
        return Format("image/png", PngImageFile, _png_is_whole)
    if data.startswith(b"\xff\xd8\xff"):
        return Format("image/jpeg", JpegImageFile, _jpeg_is_whole)
    if data.startswith((b"GIF87a", b"GIF89a")):
        return Format("image/gif", GifImageFile, _gif_is_whole)
    if data.startswith(b"RIFF") and data[8:12] == b"WEBP":
        return Format("image/webp", WebPImageFile, _webp_is_whole)
    if data[4:8] == b"ftyp":
        end = min(int.from_bytes(data[:4]), 256)
        if _HEVC_BRANDS & {data[at : at + 4] for at in range(8, end, 4)}:
            return Format("image/heic", HeifImageFile, _heic_is_whole)
    return None


def png_chunks(data: bytes) -> Iterator[tuple[bytes, memoryview, int]]:
    """Yield the name, body and stored checksum of each complete chunk, up to the closing one."""
    at, name = 8, b""
    while name != b"IEND" and at + 12 <= len(data):
        length, name = struct.unpack_from(">I4s", data, at)
        end = at + 8 + length
        if end + 4 > len(data):
            return
        yield name, memoryview(data)[at + 8 : end], int.from_bytes(data[end : end + 4])
        at = end + 4


def _png_is_whole(data: bytes) -> bool:
    has_pixels = False
    for name, body, checksum in png_chunks(data):
        if name == b"IEND":
            return has_pixels
        if name == b"IDAT":
            if zlib.crc32(body, zlib.crc32(name)) != checksum:
                return False
            has_pixels = True
    return False


def _jpeg_is_whole(data: bytes) -> bool:
    """Follow the first picture to its end marker; more pictures or a video may come after it."""
    at, has_pixels = 2, False
    while marker := _JPEG_MARKER.search(data, at):
        if marker[0] in (b"\xff\xd8", b"\xff\xd9"):
            return has_pixels and marker[0] == b"\xff\xd9"
        has_pixels |= marker[0] == b"\xff\xda"
        # Skipping by length passes over the end marker of an EXIF thumbnail.
        at = marker.end() + int.from_bytes(data[marker.end() : marker.end() + 2])
    return False


def _gif_is_whole(data: bytes) -> bool:
    def palette_bytes(flags: int) -> int:
        return 6 << (flags & 7) if flags & 0x80 else 0

    try:
        at = 13 + palette_bytes(data[10])
        while data[at] != ord(";"):
            if data[at] == ord("!"):
                at += 2
            elif data[at] == ord(","):
                at += 11 + palette_bytes(data[at + 9])
            else:  # Decoders pass over stray bytes between blocks.
                at += 1
                continue
            while length := data[at]:
                at += length + 1
            at += 1
    except IndexError:
        return False
    return True


def _webp_is_whole(data: bytes) -> bool:
    return len(data) >= 8 + int.from_bytes(data[4:8], "little")


def _heic_is_whole(data: bytes) -> bool:
    """Require the index and the pixel boxes in full; some phones append data that is no box."""
    at, seen = 0, set()
    while at + 8 <= len(data):
        length, name = struct.unpack_from(">I4s", data, at)
        if length == 1:
            length = int.from_bytes(data[at + 8 : at + 16])
        elif length == 0 and name == b"mdat":  # Runs to the end of the file.
            length = len(data) - at
        if length < 8 or at + length > len(data):
            if name in (b"meta", b"mdat"):
                return False
            break
        seen.add(name)
        at += length
    return {b"meta", b"mdat"} <= seen
