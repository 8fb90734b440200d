"""Run RapidOCR's models: find text on a reduced image, then read it at full resolution."""

import math
from collections.abc import Iterator
from functools import cache
from importlib.resources import files

import cv2
import numpy as np
import onnxruntime
from numpy.typing import NDArray
from PIL import Image
from rapidocr.ch_ppocr_det.utils import DBPostProcess
from rapidocr.utils.process_img import get_rotate_crop_image

from lifeloom.captures.image_cuts import cut_rows
from lifeloom.captures.ocr_lines import Line

type Pixels = NDArray[np.uint8]
type Floats = NDArray[np.float32]

_DETECT_SIDE = 576
_TILE = 1536
_TILE_MARGIN = 96
_LINE_HEIGHT = 48
_LINE_WIDTH = 3200
_MIN_SCORE = 0.5


def recognise(image: Image.Image) -> list[Line]:
    pixels = np.asarray(image)
    lines = []
    for corners in _detect(pixels):
        if text := _read(get_rotate_crop_image(pixels, corners)):
            left, top = (corners.min(axis=0) / image.size).tolist()
            right, bottom = (corners.max(axis=0) / image.size).tolist()
            lines.append(Line(text, (left, top, right, bottom)))
    return lines


def _detect(pixels: Pixels) -> Floats:
    height, width = pixels.shape[:2]
    scale = min(1, _DETECT_SIDE / min(height, width))
    size = [max(32, round(side * scale / 32) * 32) for side in (width, height)]
    small = np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA))
    heat = np.empty(small.shape[:2], np.float32)
    for rows, kept_rows in _tiles(small.shape[0]):
        for columns, kept_columns in _tiles(small.shape[1]):
            tile = _run("det", small[rows, columns])[0]
            heat[rows, columns][kept_rows, kept_columns] = tile[kept_rows, kept_columns]
    outline = DBPostProcess(
        box_thresh=0.5, max_candidates=50_000, unclip_ratio=1.6, use_dilation=True
    )
    return np.asarray(outline(heat[None, None], (height, width))[0], np.float32)


def _tiles(length: int) -> Iterator[tuple[slice, slice]]:
    """Yield overlapping spans, each with the part of it that no earlier span saw better."""
    for start in range(0, max(1, length - 2 * _TILE_MARGIN), _TILE - 2 * _TILE_MARGIN):
        yield slice(start, start + _TILE), slice(_TILE_MARGIN if start else 0, None)


def _read(crop: Pixels) -> str:
    width = max(16, math.ceil(crop.shape[1] * _LINE_HEIGHT / crop.shape[0]))
    strip = np.asarray(cv2.resize(crop, (width, _LINE_HEIGHT)))
    spans = cut_rows(Image.fromarray(strip.swapaxes(0, 1)), _LINE_WIDTH)
    steps = np.concatenate([_run("rec", strip[:, left:right]) for left, right in spans])
    best = steps.argmax(axis=1)
    kept = (best != 0) & (np.diff(best, prepend=0) != 0)
    if not kept.any() or steps[kept, best[kept]].mean() < _MIN_SCORE:
        return ""
    return "".join(_alphabet()[index] for index in best[kept]).strip()


def _run(task: str, pixels: Pixels) -> Floats:
    planes = pixels.transpose(2, 0, 1)[None, ::-1].astype(np.float32, order="C")
    output: Floats = _session(task).run(None, {"x": planes / 127.5 - 1})[0][0]
    return output


@cache
def _alphabet() -> list[str]:
    characters = _session("rec").get_modelmeta().custom_metadata_map["character"]
    return ["", *characters.splitlines(), " "]


@cache
def _session(task: str) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    model = files("rapidocr") / "models" / f"PP-OCRv6_{task}_small.onnx"
    return onnxruntime.InferenceSession(str(model), options, providers=["CPUExecutionProvider"])
