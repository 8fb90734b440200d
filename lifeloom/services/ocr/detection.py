"""Find where the lines of text are, on a reduced copy of the image."""

import math
from collections.abc import Iterator
from concurrent.futures import Executor
from itertools import pairwise, product

import cv2
import numpy as np
from numpy.typing import NDArray
from rapidocr.ch_ppocr_det.utils import DBPostProcess

from lifeloom.services.ocr.onnx_models import Floats, Model, Pixels

# The shorter side as the detector sees it: a phone's, and a desktop's or a photographed page's.
_PHONE_SIDE = 640
_PAGE_SIDE = 1024
_MAX_PIXELS = 40_000_000
# The detector takes only multiples of this.
_STRIDE = 32
_TILE_MARGIN = 32
# Empty rows left above and below content, so that lines stay apart.
_KEPT_GAP = 6

_outline = DBPostProcess(
    box_thresh=0.5, max_candidates=100_000, unclip_ratio=1.6, use_dilation=True
)


def find_lines(pixels: Pixels, detector: Model, pool: Executor, tile_side: int) -> Floats:
    """Return four corners for each line, clockwise from its top left, in pixels."""
    height, width = pixels.shape[:2]
    scale = _scale(width, height)
    size = (max(1, round(width * scale)), max(1, round(height * scale)))
    small = np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA), np.uint8)
    rows = _rows_worth_seeing(small)
    # Each skipped row takes the result of the last row seen.
    heat = _heat_map(small[rows], detector, pool, tile_side)[rows.cumsum() - 1]
    return np.asarray(_outline(heat[None, None], (height, width))[0], np.float32)


def _scale(width: int, height: int) -> float:
    side = _PHONE_SIDE if height > 1.7 * width else _PAGE_SIDE
    return min(1, side / min(width, height), math.sqrt(_MAX_PIXELS / (width * height)))


def _rows_worth_seeing(pixels: Pixels) -> NDArray[np.bool_]:
    """Mark the rows near a vertical change. The rest of a screenshot is empty space."""
    flat = pixels.reshape(len(pixels), -1)
    changes = np.ones((len(flat), 1), np.uint8)
    if len(flat) > 1:
        changes[1:, 0] = cv2.absdiff(flat[1:], flat[:-1]).max(axis=1) > 10
    return cv2.dilate(changes, np.ones((2 * _KEPT_GAP + 1, 1), np.uint8))[:, 0] > 0


def _heat_map(pixels: Pixels, detector: Model, pool: Executor, tile_side: int) -> Floats:
    """How likely each pixel is to be text.

    Overlapping tiles fill one map and lines are outlined on the whole of it, so a line that
    crosses a tile's edge is neither split nor found twice.
    """
    height, width = pixels.shape[:2]
    padded = np.pad(pixels, ((0, -height % _STRIDE), (0, -width % _STRIDE), (0, 0)), "edge")
    heat = np.empty(padded.shape[:2], np.float32)

    def fill(spans: tuple[tuple[slice, slice], tuple[slice, slice]]) -> None:
        (rows, own_rows), (columns, own_columns) = spans
        tile = detector.run(padded[rows, columns])[0]
        heat[rows, columns][own_rows, own_columns] = tile[own_rows, own_columns]

    # Two tiles at least, so that an ordinary screenshot keeps two cores busy.
    down, across = _spans(padded.shape[0], tile_side, 2), _spans(padded.shape[1], tile_side, 1)
    list(pool.map(fill, product(down, across)))
    return heat[:height, :width]


def _spans(length: int, tile_side: int, at_least: int) -> Iterator[tuple[slice, slice]]:
    """Yield each tile's extent and, within that, the part that is its own."""
    steps = length // _STRIDE
    count = max(math.ceil(length / tile_side), at_least if length > 8 * _TILE_MARGIN else 1)
    for start, end in pairwise(steps * index // count * _STRIDE for index in range(count + 1)):
        first = max(0, start - _TILE_MARGIN)
        yield slice(first, end + _TILE_MARGIN), slice(start - first, end - first)
