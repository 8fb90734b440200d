"""Tell an image's format by its content, and whether the file is whole, without decoding it."""

import io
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
    """Require every byte that the index points to, as the box of pixels need not state a length."""
    try:
        index = _box(_box(memoryview(data), b"meta")[4:], b"iloc")
        return all(end <= len(data) for end in _item_ends(index))
    except EOFError:
        return False


def _box(boxes: memoryview, wanted: bytes) -> memoryview:
    """The body of the first ISO base media box with this name."""
    while len(boxes) >= 8:
        length, header = int.from_bytes(boxes[:4]) or len(boxes), 8
        if length == 1:
            length, header = int.from_bytes(boxes[8:16]), 16
        if not header <= length <= len(boxes):
            break
        if boxes[4:8] == wanted:
            return boxes[header:length]
        boxes = boxes[length:]
    raise EOFError


def _item_ends(index: memoryview) -> Iterator[int]:
    """Where each piece listed in an item location box (ISO/IEC 14496-12) ends in the file."""
    stream = io.BytesIO(index)

    def number(size: int) -> int:
        if len(field := stream.read(size)) < size:
            raise EOFError
        return int.from_bytes(field)

    version = number(4) >> 24
    offset_size, length_size = divmod(number(1), 16)
    base_size, extent_index_size = divmod(number(1), 16)
    id_size = 4 if version == 2 else 2
    for _ in range(number(id_size)):
        number(id_size)
        is_file_offset = version == 0 or number(2) & 15 == 0
        number(2)  # Data reference.
        base, extents = number(base_size), number(2)
        for _ in range(extents if offset_size or length_size else 0):
            number(extent_index_size if version else 0)
            end = base + number(offset_size) + number(length_size)
            if is_file_offset:
                yield end
