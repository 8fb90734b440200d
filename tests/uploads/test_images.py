import io
import struct
import zlib
from datetime import datetime
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageFile, ImageOps, PngImagePlugin

from lifeloom.core.errors import InvalidError, LifeloomError, TooLargeError, UnsupportedError
from lifeloom.services.pictures.images import ImageInfo, decode, inspect, is_image, render
from tests.pictures import busy_screenshot, encode, screenshot

SAMPLES = Path(__file__).parents[3] / "shared" / "samples" / "screenshots"
FORMATS = ["PNG", "JPEG", "WEBP", "GIF", "HEIC"]
WITH_EXIF = ["PNG", "JPEG", "WEBP", "HEIC"]


def noise(width=96, height=64):
    return Image.fromarray(np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8))


@cache
def sample(kind):
    if kind == "progressive":
        return encode(noise(), "JPEG", progressive=True, restart_marker_rows=1)
    if kind == "JPEG with a thumbnail":
        return encode(noise(), "JPEG", exif=exif() + encode(noise(8, 8), "JPEG"))
    if kind.startswith("animated"):
        return encode(noise(), kind.split()[1], save_all=True, append_images=[noise().rotate(180)])
    return encode(noise(), kind)


VARIANTS = [*FORMATS, "progressive", "JPEG with a thumbnail", "animated GIF", "animated WEBP"]


def exif(orientation=1, **details):
    tags = Image.Exif()
    tags[ExifTags.Base.Orientation] = orientation
    tags[ExifTags.IFD.Exif] = {ExifTags.Base[name]: value for name, value in details.items()}
    return tags.tobytes()


def chunk(name, body):
    return len(body).to_bytes(4) + name + body + zlib.crc32(name + body).to_bytes(4)


def opened(data):
    return Image.open(io.BytesIO(data))


@pytest.mark.parametrize("format", FORMATS)
def test_each_format_is_told_by_content(format):
    assert is_image(sample(format)[:256])
    assert inspect(sample(format)) == ImageInfo(f"image/{format.lower()}", 96, 64, None)
    image = decode(sample(format))
    assert (image.mode, image.size) == ("RGB", (96, 64))


@pytest.mark.parametrize("format", FORMATS)
def test_inspect_decodes_no_pixels(format, monkeypatch):
    data = sample(format)
    monkeypatch.delattr(ImageFile.ImageFile, "load")
    monkeypatch.delattr(Image.Image, "load")
    assert inspect(data).width == 96


@pytest.mark.parametrize("data", [b"hello", b"%PDF-1.7", b"\0\0\0\x10ftypisom\0\0\0\0", b"BM" * 40])
def test_other_files_are_unsupported(data):
    assert not is_image(data)
    with pytest.raises(UnsupportedError, match="Convert"):
        inspect(data)


def test_an_empty_file_is_named_as_such():
    with pytest.raises(InvalidError, match="empty"):
        inspect(b"")


@pytest.mark.parametrize("kind", VARIANTS)
@settings(derandomize=True, deadline=None, max_examples=50)
@given(draws=st.data())
def test_a_file_cut_anywhere_is_refused(kind, draws):
    data = sample(kind)
    assert inspect(data).width == 96
    distance = draws.draw(st.integers(1, len(data) - 1))
    for part in (data[:distance], data[:-distance]):
        with pytest.raises(InvalidError if is_image(part) else UnsupportedError):
            inspect(part)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("format", FORMATS)
@settings(derandomize=True, deadline=None, max_examples=60)
@given(at=st.integers(0, 400), byte=st.integers(0, 255))
def test_a_damaged_header_gives_our_error_or_a_picture(format, at, byte):
    data = bytearray(with_metadata(format))
    data[at % len(data)] = byte
    try:
        inspect(bytes(data))
        assert decode(bytes(data)).mode == "RGB"
    except LifeloomError as error:
        assert isinstance(error, InvalidError | UnsupportedError | TooLargeError)


@cache
def with_metadata(format):
    return encode(noise(), format, exif=exif(6, DateTimeOriginal="2024:05:06 07:08:09"))


def test_a_heic_whose_pixel_box_has_no_length_is_checked_too():
    data = sample("HEIC")
    at = data.index(b"mdat") - 4
    data = data[:at] + bytes(4) + data[at + 4 :]
    assert decode(data).size == (96, 64)
    with pytest.raises(InvalidError):
        inspect(data[:-1])


def test_a_png_whose_closing_text_is_damaged_is_read():
    data = sample("PNG")
    noted = data[:-12] + b"\0\0\0\3tEXta\0b" + bytes(4) + data[-12:]
    assert inspect(noted).media_type == "image/png" and decode(noted).size == decode(data).size


def test_a_png_without_pixels_or_with_changed_ones_is_refused_at_once():
    data = sample("PNG")
    for damaged in (data[:33] + data[-12:], data[:100] + bytes(8) + data[108:]):
        with pytest.raises(InvalidError, match="damaged"):
            inspect(damaged)


def test_a_cut_jpeg_is_not_made_whole_by_the_next_one():
    with pytest.raises(InvalidError, match="cut off"):
        inspect(sample("JPEG")[:-500] + sample("JPEG"))


def test_undecodable_pixels_are_invalid():
    data = sample("PNG")[:33] + chunk(b"IDAT", b"not deflate") + chunk(b"IEND", b"")
    with pytest.raises(InvalidError, match="damaged"):
        decode(data)


@pytest.mark.parametrize("format", FORMATS)
def test_data_after_the_picture_is_ignored(format):
    data = sample(format) + b"MotionPhoto_Data\0\0\0\x18ftypmp42" + bytes(range(256))
    assert decode(data).size == (96, 64)


@pytest.mark.parametrize("format", ["MPO", "GIF", "WEBP", "PNG"])
def test_the_first_frame_is_used(format):
    red, blue = (Image.new("RGB", (40, 30), colour) for colour in ("red", "blue"))
    data = encode(red, format, save_all=True, append_images=[blue])
    assert decode(data).getpixel((5, 5)) == pytest.approx((255, 0, 0), abs=8)


@pytest.mark.parametrize("size", [(30_000, 30_000), (1, 5_000_000)])
def test_absurd_sizes_are_refused(size):
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", *size, 8, 2, 0, 0, 0))
    with pytest.raises(TooLargeError, match="250 megapixels"):
        inspect(sample("PNG")[:8] + header + sample("PNG")[33:])


def test_a_200_megapixel_photo_is_decoded_reduced():
    data = encode(Image.new("L", (16320, 12240), 90), "JPEG")
    assert inspect(data).width == 16320
    assert decode(data).size == (4080, 3060)


@pytest.mark.parametrize("format", WITH_EXIF)
@pytest.mark.parametrize("orientation", range(1, 9))
def test_rotation_is_applied_once(format, orientation):
    image = Image.new("RGB", (96, 64), "white")
    image.paste("black", (0, 0, 32, 32))
    expected = ImageOps.exif_transpose(opened(encode(image, exif=exif(orientation))))
    data = encode(image, format, exif=exif(orientation))
    assert (inspect(data).width, inspect(data).height) == expected.size
    assert np.abs(np.asarray(decode(data), int) - np.asarray(expected)).mean() < 5


def test_exif_after_a_pngs_pixels_counts():
    data = sample("PNG")[:-12] + chunk(b"eXIf", exif(6)[6:]) + sample("PNG")[-12:]
    assert inspect(data).width == decode(data).width == 64


@pytest.mark.parametrize("format", WITH_EXIF)
@pytest.mark.parametrize(
    ("time", "offset", "expected"),
    [
        ("2024:05:06 07:08:09", "+08:00", "2024-05-06T07:08:09+08:00"),
        ("2024:05:06 07:08:09", "   :  ", "2024-05-06T07:08:09"),
        ("2024:05:06 07:08:09", "+99:00", "2024-05-06T07:08:09"),
        ("0000:00:00 00:00:00", "", None),
        ("1970:01:01 00:00:00", "", None),
        ("yesterday", "", None),
    ],
)
def test_capture_time(format, time, offset, expected):
    data = encode(noise(), format, exif=exif(DateTimeOriginal=time, OffsetTimeOriginal=offset))
    taken_at = inspect(data).taken_at
    assert (taken_at and taken_at.isoformat()) == expected


def test_capture_time_from_xmp():
    info = PngImagePlugin.PngInfo()
    info.add_itxt(
        "XML:com.adobe.xmp", "<photoshop:DateCreated>2025-03-04T05:06:07</photoshop:DateCreated>"
    )
    assert inspect(encode(noise(), pnginfo=info)).taken_at == datetime.fromisoformat(
        "2025-03-04T05:06:07"
    )


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
@pytest.mark.parametrize("ink", [0, 255])
def test_ink_on_a_transparent_background_stays_visible(mode, ink):
    image = Image.new("RGBA", (40, 40), (ink, ink, ink, 0))
    image.paste((ink, ink, ink, 255), (10, 10, 30, 14))
    grey = decode(encode(image.convert(mode))).convert("L")
    assert abs(grey.getpixel((20, 12)) - grey.getpixel((0, 0))) > 120


@pytest.mark.parametrize(
    ("mode", "colour", "format", "expected"),
    [
        ("I;16", 0x8000, "PNG", (128, 128, 128)),
        ("1", 1, "PNG", (255, 255, 255)),
        ("CMYK", (0, 255, 255, 0), "JPEG", (255, 0, 0)),
    ],
)
def test_unusual_modes_keep_their_colour(mode, colour, format, expected):
    image = decode(encode(Image.new(mode, (16, 16), colour), format))
    assert image.getpixel((8, 8)) == pytest.approx(expected, abs=3)


def test_a_busy_screenshot_is_one_full_size_page():
    data = busy_screenshot(1)
    assert 700_000 < len(data) < 900_000
    renditions = render(decode(data))
    (page,) = renditions.pages
    assert len(page) <= 240_000
    assert opened(page).size == (1170, 2532)
    assert 320 <= opened(renditions.thumbnail).width <= 400


@pytest.mark.parametrize("size", [(1170, 2532), (4000, 3000), (9000, 3), (1, 1), (2, 9000)])
def test_any_picture_stays_within_the_limits(size):
    renditions = render(noise(*size))
    assert all(len(page) <= 240_000 and max(opened(page).size) <= 2600 for page in renditions.pages)
    thumbnail = opened(renditions.thumbnail)
    assert thumbnail.height <= thumbnail.width * 2.21


def test_a_tall_screenshot_is_cut_between_lines():
    data = screenshot([f"Line {number} of a long chat" for number in range(230)], (1080, 15000))
    pages = [np.asarray(opened(page).convert("L")) for page in render(decode(data)).pages]
    assert sum(len(page) for page in pages) == 15000
    for page in pages:
        assert len(page) <= 2000
        assert page[[0, -1]].min() > 200


def test_renditions_carry_no_metadata():
    data = encode(noise(), "JPEG", exif=exif(UserComment="secret"), comment="secret", xmp=b"secret")
    renditions = render(decode(data))
    for jpeg in (renditions.thumbnail, *renditions.pages):
        assert b"secret" not in jpeg
        assert not opened(jpeg).getexif()


@pytest.mark.skipif(not SAMPLES.exists(), reason="needs the shared samples")
def test_real_files_pass_whole_and_fail_cut():
    for path in SAMPLES.glob("*_*"):
        data = path.read_bytes()
        info = inspect(data)
        if path.name.startswith("photo"):
            assert decode(data).size == (info.width, info.height)
        with pytest.raises(InvalidError):
            inspect(data[: len(data) * 9 // 10])
