import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import psutil
import pytest
from PIL import Image, ImageDraw

from lifeloom.core.errors import UnsupportedError
from lifeloom.services.ocr.process import Line, OcrProcess, OcrStoppedError, join_lines, read_lines
from lifeloom.services.pictures.images import decode
from tests.pictures import HAS_CJK_FONT, font, screenshot

ROOT = Path(__file__).parents[2]


def texts(image):
    return [line.text for line in read_lines(image)]


def note(text):
    return screenshot([text], (500, 120))


def ocr_children(pid=None):
    children = psutil.Process(pid).children()
    return {child for child in children if is_alive(child) and "ocr.child" in str(child.cmdline())}


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def eventually(condition):
    deadline = time.monotonic() + 20
    while not (result := condition()) and time.monotonic() < deadline:
        time.sleep(0.02)
    return result


@pytest.mark.skipif(not HAS_CJK_FONT, reason="needs a CJK font")
def test_reads_chinese_and_english():
    lines = ["下周去桂林订Hilton酒店", "Total 1284.50"]
    assert texts(decode(screenshot(lines))) == lines


def test_small_print_is_read_and_placed():
    image = Image.new("RGB", (1170, 2532), "white")
    ImageDraw.Draw(image).text((585, 2000), "Reference 48213907", "#777", font(16), anchor="lm")
    (line,) = read_lines(image)
    assert line.text == "Reference 48213907"
    assert line.box == pytest.approx((0.5, 0.786, 0.63, 0.794), abs=0.015)


def test_each_line_of_a_tall_screenshot_is_read_once():
    # Lines this close together lie across the edges of tiles wherever those fall.
    lines = [f"Row {number}" if number % 10 > 2 else "Again" for number in range(250)]
    found = texts(decode(screenshot(lines, (1080, 15000))))
    assert [text.replace(" ", "") for text in found] == [text.replace(" ", "") for text in lines]


def test_each_line_of_a_large_photo_is_read_once():
    lines = [
        f"Line {number} of the letter runs across the whole of the page" for number in range(20)
    ]
    image = decode(screenshot(lines, (1300, 1300))).resize((3000, 3000))
    assert join_lines(read_lines(image)).replace(" ", "") == "\n".join(lines).replace(" ", "")


def test_a_line_across_a_very_wide_image_is_read_once():
    line = " ".join(f"item{number}" for number in range(20, 60))
    found = join_lines(read_lines(decode(screenshot([line], (7000, 120)))))
    assert found.replace(" ", "") == line.replace(" ", "")


@pytest.mark.parametrize("angle", [7, 90, 180, 270])
def test_turned_text_is_read(angle):
    image = decode(note("Boarding gate 42")).rotate(angle, Image.BICUBIC, True, fillcolor="white")
    assert texts(image) == ["Boarding gate 42"]


def test_a_tiny_image_is_read():
    assert texts(decode(screenshot(["4821"], (44, 20)))) == ["4821"]


@pytest.mark.parametrize("size", [(1, 1), (1, 5000), (5000, 1), (1170, 2532)])
def test_a_blank_image_has_no_lines(size):
    assert read_lines(Image.new("RGB", size, "white")) == []


def test_pieces_of_a_row_are_joined_left_to_right():
    lines = [
        Line("Thanks", (0.1, 0.135, 0.4, 0.17)),
        Line("4.50", (0.8, 0.098, 0.9, 0.138)),
        Line("Coffee", (0.1, 0.1, 0.3, 0.14)),
    ]
    assert join_lines(lines) == "Coffee 4.50\nThanks"


def test_the_process_serves_threads_passes_errors_on_and_restarts():
    others = ocr_children()
    with closing(OcrProcess()) as ocr, ThreadPoolExecutor(4) as pool:
        assert ocr_children() == others
        wanted = [f"Ticket {number}" for number in range(4711, 4715)]
        assert list(map(join_lines, pool.map(ocr.read, map(note, wanted)))) == wanted
        with pytest.raises(UnsupportedError, match="Convert"):
            ocr.read(b"no image")
        (child,) = ocr_children() - others
        assert child.nice() == min(19, psutil.Process().nice() + 3)
        child.kill()
        assert join_lines(ocr.read(note("Again"))) == "Again"
    assert ocr_children() == others


def test_the_process_ends_when_idle_and_writes_nothing(tmp_path, monkeypatch, capfd):
    for name in ("HOME", "TMPDIR", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    others = ocr_children()
    with closing(OcrProcess(idle_seconds=0.5)) as ocr:
        assert join_lines(ocr.read(note("Private"))) == "Private"
        assert eventually(lambda: ocr_children() == others)
        assert join_lines(ocr.read(note("Again"))) == "Again"
    assert list(tmp_path.iterdir()) == []
    assert "Private" not in str(capfd.readouterr())


def test_closing_interrupts_a_read():
    others = ocr_children()
    with closing(OcrProcess()) as ocr, ThreadPoolExecutor(1) as pool:
        reading = pool.submit(ocr.read, note("Late"))
        assert eventually(lambda: ocr_children() - others)
        ocr.close()
        assert isinstance(reading.exception(), OcrStoppedError)
        assert ocr_children() == others


def test_the_parent_loads_no_model_and_takes_a_busy_child_with_it():
    script = """
import sys
from lifeloom.services.ocr.process import OcrProcess
from tests.pictures import screenshot
ocr = OcrProcess()
ocr.read(screenshot(["Warm"], (200, 60)))
slow = screenshot(["A long line of words that takes a while to read"] * 300, (600, 9000))
print(sorted({"cv2", "onnxruntime", "rapidocr"} & set(sys.modules)), flush=True)
ocr.read(slow)
"""
    with subprocess.Popen(
        [sys.executable, "-c", script], cwd=ROOT, stdout=subprocess.PIPE
    ) as parent:
        try:
            assert parent.stdout.readline() == b"[]\n"
            (child,) = ocr_children(parent.pid)
            time.sleep(0.3)
        finally:
            parent.kill()
    killed = time.monotonic()
    assert eventually(lambda: not is_alive(child))
    assert time.monotonic() - killed < 4
