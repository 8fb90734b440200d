"""The JPEGs made from an image: a thumbnail, and pages for the console and a vision model."""

import io
import math
from dataclasses import dataclass

from PIL import Image

from lifeloom.services.pictures.cuts import cut_rows

THUMBNAIL_WIDTH = 360
THUMBNAIL_ASPECT = 2.2
PAGE_SIDE = 2600
PAGE_PIXELS = 3_400_000
PAGE_BYTES = 240_000
# An image more than this many times as high as wide is cut, as shrinking would blur its text.
TALL_ASPECT = 2.6
TALL_PAGE_WIDTH = 1320
TALL_PAGE_HEIGHT = 2000

_BEST_QUALITY = 72
_WORST_QUALITY = 30


@dataclass(frozen=True)
class Renditions:
    thumbnail: bytes
    pages: list[bytes]


def render(image: Image.Image) -> Renditions:
    """Render an image from `decode`. Pages stack top to bottom with no overlap."""
    width, height = image.size
    if height > PAGE_SIDE and height > width * TALL_ASPECT:
        image = _shrink(image, TALL_PAGE_WIDTH / width)
        pages = [
            _page(image.crop((0, top, image.width, bottom)))
            for top, bottom in cut_rows(image, TALL_PAGE_HEIGHT)
        ]
    else:
        scale = min(PAGE_SIDE / max(width, height), math.sqrt(PAGE_PIXELS / (width * height)))
        image = _shrink(image, scale)
        pages = [_page(image)]
    return Renditions(_thumbnail(image), pages)


def _thumbnail(image: Image.Image) -> bytes:
    top = (0, 0, image.width, min(image.height, int(image.width * THUMBNAIL_ASPECT)))
    # Averaging whole pixels is several times cheaper than resampling, and often lands near enough.
    small = image.reduce(max(1, image.width // THUMBNAIL_WIDTH), top)
    if small.width > THUMBNAIL_WIDTH * 1.12:
        small = _shrink(small, THUMBNAIL_WIDTH / small.width)
    return _jpeg(small, _BEST_QUALITY)


def _page(image: Image.Image) -> bytes:
    """Fit the byte limit by giving up quality first and resolution only after that."""
    quality = _BEST_QUALITY
    while len(page := _jpeg(image, quality)) > PAGE_BYTES:
        share = 0.95 * PAGE_BYTES / len(page)
        if quality > _WORST_QUALITY:
            # Size goes roughly with the 2/3 power of quality in this range.
            quality = max(_WORST_QUALITY, int(quality * share**1.5))
        else:
            image = _shrink(image, math.sqrt(share))
    return page


def _shrink(image: Image.Image, scale: float) -> Image.Image:
    if scale >= 1:
        return image
    size = (max(1, round(image.width * scale)), max(1, round(image.height * scale)))
    return image.resize(size, Image.Resampling.HAMMING, reducing_gap=2)


def _jpeg(image: Image.Image, quality: int) -> bytes:
    output = io.BytesIO()
    # Pillow carries a source's comment over unless it is given another.
    image.save(output, "JPEG", quality=quality, optimize=quality < _BEST_QUALITY, comment=b"")
    return output.getvalue()
