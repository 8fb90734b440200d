"""What libheif tells only by decoding, at 300 ms a photo: whether a file is HEIC, and whole."""

import io
from collections.abc import Iterator

_HEVC_BRANDS = {b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx"}


def is_heic(data: bytes) -> bool:
    brands = {data[at : at + 4] for at in range(8, min(int.from_bytes(data[:4]), 256), 4)}
    return data[4:8] == b"ftyp" and bool(brands & _HEVC_BRANDS)


def is_whole(data: bytes) -> bool:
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
