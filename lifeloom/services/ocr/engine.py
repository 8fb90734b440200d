"""Read each detected line from the image at full resolution."""

import math
import os
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
from PIL import Image
from rapidocr.utils.process_img import get_rotate_crop_image

from lifeloom.core import heap
from lifeloom.services.ocr.detection import find_lines
from lifeloom.services.ocr.lines import Line
from lifeloom.services.ocr.onnx_models import Floats, Model, Pixels, models
from lifeloom.services.pictures.cuts import cut_rows

_THREADS = min(4, os.cpu_count() or 1)
_LARGE_PIXELS = 5_000_000  # more than a phone's screen: one small tile at a time spares memory
_TILE, _SMALL_TILE = 1024, 512
_LINE_HEIGHT = 48
_LINE_WIDTH = 3200
_MIN_SCORE = 0.5
_SURE_SCORE = 0.9


def recognise(pixels: Pixels) -> list[Line]:
    """The lines of an RGB image, in no particular order."""
    size = width, height = pixels.shape[1], pixels.shape[0]
    if is_large := width * height > _LARGE_PIXELS:
        heap.trim()  # what decoding it took
    detector, recogniser = models()

    def read(corners: Floats) -> Line:
        left, top = (corners.min(axis=0) / size).tolist()
        right, bottom = (corners.max(axis=0) / size).tolist()
        text = _read(get_rotate_crop_image(pixels, corners), recogniser)
        return Line(text, (left, top, right, bottom))

    with ThreadPoolExecutor(1 if is_large else _THREADS) as pool:
        found = find_lines(pixels, detector, pool, _SMALL_TILE if is_large else _TILE)
    with ThreadPoolExecutor(_THREADS) as pool:
        return [line for line in pool.map(read, found) if line.text]


def _read(crop: Pixels, recogniser: Model) -> str:
    width = max(16, math.ceil(crop.shape[1] * _LINE_HEIGHT / crop.shape[0]))
    strip = np.asarray(cv2.resize(crop, (width, _LINE_HEIGHT)), np.uint8)
    score, text = _transcribe(strip, recogniser)
    # Trying only doubtful lines upside down costs less than classifying the angle of each.
    if score < _SURE_SCORE and width > 2 * _LINE_HEIGHT:
        turned_score, turned_text = _transcribe(strip[::-1, ::-1], recogniser)
        if turned_score >= _SURE_SCORE:
            return turned_text
    return text if score >= _MIN_SCORE else ""


def _transcribe(strip: Pixels, recogniser: Model) -> tuple[float, str]:
    """Return the mean confidence and the text, by greedy CTC decoding."""
    # The recogniser's cost grows with the square of the width, so a very long line goes in parts.
    spans = cut_rows(Image.fromarray(strip.swapaxes(0, 1)), _LINE_WIDTH)
    steps = np.concatenate([recogniser.run(strip[:, left:right]) for left, right in spans])
    best = steps.argmax(axis=1)
    kept = (best != 0) & (np.diff(best, prepend=0) != 0)
    text = "".join(recogniser.alphabet[index] for index in best[kept]).strip()
    return (float(steps[kept, best[kept]].mean()) if text else 0), text
