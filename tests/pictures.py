"""Generated screenshots for tests and benchmarks."""

import io
import random
import shutil
import subprocess
from collections.abc import Sequence
from functools import cache

import numpy as np
import pillow_heif
from PIL import Image, ImageDraw, ImageFont

_WORDS = (
    "flight hotel invoice dinner meeting parcel ticket refund balance coffee garden museum "
    "train doctor rent Friday morning confirmed delayed total"
)
_CHINESE_WORDS = "航班 酒店 发票 晚餐 会议 快递 车票 退款 余额 咖啡 周五 上午 已确认 合计"


def _find_cjk_font() -> tuple[str, int] | None:
    if not shutil.which("fc-match"):
        return None
    command = ["fc-match", "--format=%{file}\n%{index}\n%{lang}\n", "sans-serif:lang=zh-cn"]
    found = subprocess.run(command, capture_output=True, text=True, check=False).stdout.splitlines()
    # fc-match answers with its nearest font even when that has no Chinese.
    return (found[0], int(found[1])) if len(found) == 3 and "zh-cn" in found[2] else None


_CJK_FONT = _find_cjk_font()
HAS_CJK_FONT = _CJK_FONT is not None


@cache
def font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    if _CJK_FONT is None:
        return ImageFont.load_default(size)
    return ImageFont.truetype(_CJK_FONT[0], size, index=_CJK_FONT[1])


def encode(image: Image.Image, format: str = "PNG", **options: object) -> bytes:
    """`format` is PNG, JPEG, WEBP, GIF, HEIC or any other that Pillow writes."""
    if format in ("HEIC", "HEIF"):
        pillow_heif.register_heif_opener()
        format, options = "HEIF", {"enc_params": {"preset": "ultrafast"}, **options}
    output = io.BytesIO()
    image.save(output, format, **options)
    return output.getvalue()


def screenshot(
    lines: Sequence[str], size: tuple[int, int] = (1170, 2532), format: str = "PNG"
) -> bytes:
    """Dark lines on white, from the top. The type shrinks until all of them fit."""
    width, height = size
    margin = min(size) // 20
    pitch = min(96, (height - 2 * margin) // max(1, len(lines)))
    points = max(1, min(44, pitch * 2 // 3))
    widest = max((font(points).getlength(line) for line in lines), default=0)
    if widest > width - 2 * margin:
        points = max(1, int(points * (width - 2 * margin) / widest))
    image = Image.new("RGB", size, "white")
    draw = ImageDraw.Draw(image)
    for row, line in enumerate(lines):
        draw.text((margin, margin + (row + 0.5) * pitch), line, "#111", font(points), anchor="lm")
    return encode(image, format)


def busy_screenshot(seed: int) -> bytes:
    """A feed of about 800 KB: a title that holds the seed, a photo and cards of text."""
    chance = random.Random(seed)
    words = _WORDS.split() + (_CHINESE_WORDS.split() if HAS_CJK_FONT else [])
    image = Image.new("RGB", (1170, 2532), "#f2f2f7")
    draw = ImageDraw.Draw(image)
    draw.text((70, 30), f"{chance.randrange(24)}:{chance.randrange(60):02}", "black", font(44))
    draw.text((50, 120), f"Daily feed {seed}", "black", font(72))
    image.paste(_photo(seed, (1070, 500)), (50, 250))
    for top in range(790, 2400, 285):
        draw.rounded_rectangle((50, top, 1120, top + 255), 32, "white")
        colour = tuple(chance.randrange(60, 220) for _ in range(3))
        draw.ellipse((80, top + 35, 180, top + 135), colour)
        draw.text((210, top + 25), " ".join(chance.sample(words, 3)), "black", font(46))
        draw.text((930, top + 32), f"{chance.uniform(1, 999):.2f}", colour, font(42))
        draw.text((210, top + 105), " ".join(chance.sample(words, 6)), "#444", font(36))
        draw.text((210, top + 175), f"Order {chance.randrange(10**9, 10**10)}", "#888", font(30))
    return encode(image)


def _photo(seed: int, size: tuple[int, int]) -> Image.Image:
    """Noise at several scales, stronger at the coarse ones as in a natural scene."""
    chance = np.random.default_rng(seed)
    pixels = np.full((size[1], size[0], 3), 128, np.float32)
    for cell, strength, channels in ((200, 0.7, 3), (40, 0.3, 1), (8, 0.15, 1), (2, 0.06, 1)):
        noise = chance.integers(0, 256, (size[1] // cell, size[0] // cell, channels), np.uint8)
        layer = Image.fromarray(noise.squeeze()).resize(size, Image.Resampling.BICUBIC)
        pixels += (np.atleast_3d(np.asarray(layer, np.float32)) - 128) * strength
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))
