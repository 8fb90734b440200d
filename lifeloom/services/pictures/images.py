"""Check and decode uploaded images."""

import io
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime

import imagecodecs
from PIL import Image, ImageStat

from lifeloom.core.errors import InvalidError, TooLargeError, UnsupportedError
from lifeloom.services.pictures.formats import Format, identify
from lifeloom.services.pictures.metadata import read_metadata
from lifeloom.services.pictures.renditions import Renditions, render

__all__ = ["ImageInfo", "Renditions", "decode", "inspect", "is_image", "render"]

MAX_PIXELS = 250_000_000
MAX_SIDE = 200_000
# Huge photos are reduced by a whole factor that leaves at least this much of the shorter side.
_KEPT_SIDE = 2048
_USUAL_PIXELS = 30_000_000
_PNG_DEPTH_AND_COLOUR = slice(24, 26)
_UNREADABLE = (EOFError, IndexError, OSError, RuntimeError, SyntaxError, ValueError, struct.error)

_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


@dataclass(frozen=True)
class ImageInfo:
    """The upright size, and the capture time, which is naive if the file gives no offset."""

    media_type: str
    width: int
    height: int
    taken_at: datetime | None


def is_image(data: bytes) -> bool:
    """Whether the content starts like a supported image. The first 256 bytes are enough."""
    return identify(data) is not None


def inspect(data: bytes) -> ImageInfo:
    """Refuse an empty, cut-off, unsupported or oversized file, without decoding its pixels."""
    with _open(data) as (image, kind):
        if not kind.is_whole(data):
            raise _damaged()
        metadata = read_metadata(image, data)
        width, height = image.size[::-1] if metadata.orientation >= 5 else image.size
        return ImageInfo(kind.media_type, width, height, metadata.taken_at)


def decode(data: bytes) -> Image.Image:
    """The first frame as upright RGB, reduced if its shorter side has 4,096 pixels or more."""
    with _open(data) as (image, _):
        orientation = read_metadata(image, data).orientation
        if (factor := min(image.size) // _KEPT_SIDE) > 1:
            image.draft(None, (image.width // factor, image.height // factor))
        image = _flatten(_loaded(image, data))
    if (factor := min(image.size) // _KEPT_SIDE) > 1:
        image = image.reduce(factor)
    return image.transpose(_UPRIGHT[orientation]) if orientation in _UPRIGHT else image


@contextmanager
def _open(data: bytes) -> Iterator[tuple[Image.Image, Format]]:
    if not data:
        raise InvalidError("The file is empty. Save or export the image again, then upload it.")
    if (kind := identify(data)) is None:
        raise UnsupportedError(
            "The file is not a PNG, JPEG, WebP, GIF or HEIC image. Convert it to one of these."
        )
    try:
        image = kind.reader(io.BytesIO(data))
        if image.width * image.height > MAX_PIXELS or max(image.size) > MAX_SIDE:
            raise _too_large()
        yield image, kind
    except Image.DecompressionBombError as error:
        raise _too_large() from error
    except _UNREADABLE as error:
        raise _damaged() from error


def _damaged() -> InvalidError:
    return InvalidError("The image is cut off or damaged. Copy it again from its source.")


def _too_large() -> TooLargeError:
    return TooLargeError(
        "The image has more than $megapixels megapixels or a side over $side pixels. "
        "Scale it down or split it.",
        megapixels=MAX_PIXELS // 1_000_000,
        side=f"{MAX_SIDE:,}",
    )


def _loaded(image: Image.Image, data: bytes) -> Image.Image:
    """libpng decodes the usual screenshot three times as fast as Pillow, in twice the memory."""
    is_usual = (
        image.format == "PNG"
        and data[_PNG_DEPTH_AND_COLOUR] in (b"\x08\x02", b"\x08\x06")  # 8-bit RGB or RGBA
        and image.width * image.height <= _USUAL_PIXELS
    )
    if is_usual:
        return Image.fromarray(imagecodecs.png_decode(data))
    image.load()
    return image


def _flatten(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):  # Converting 16-bit grey directly clips it to white.
        image = image.point(lambda value: value / 257).convert("L")
    if image.has_transparency_data:
        if image.mode != "RGBA":
            image = image.convert("RGBA")
        alpha = image.getchannel("A")
        if alpha.getextrema() != (255, 255):
            # Light content gets mid-grey behind it, against which both white and black show.
            is_light = ImageStat.Stat(image.convert("L"), alpha).mean[0] > 160
            backdrop = Image.new("RGB", image.size, "grey" if is_light else "white")
            backdrop.paste(image, mask=alpha)
            return backdrop
    return image if image.mode == "RGB" else image.convert("RGB")
