"""Run the detection and recognition models that the rapidocr package ships."""

from functools import cache
from importlib.resources import files
from typing import Literal

import numpy as np
import onnxruntime
from numpy.typing import NDArray

type Pixels = NDArray[np.uint8]
type Floats = NDArray[np.float32]


class Model:
    def __init__(self, task: Literal["det", "rec"]) -> None:
        options = onnxruntime.SessionOptions()
        # Whole tiles and lines run in parallel instead, which wastes no time waiting for threads.
        options.intra_op_num_threads = 1
        # Patterns are kept for each input shape, and shapes seldom repeat.
        options.enable_mem_pattern = False
        path = files("rapidocr") / "models" / f"PP-OCRv6_{task}_small.onnx"
        self._session = onnxruntime.InferenceSession(
            str(path), options, providers=["CPUExecutionProvider"]
        )
        characters = self._session.get_modelmeta().custom_metadata_map.get("character", "")
        # The recogniser's classes: the CTC blank, the listed characters, a space.
        self.alphabet: list[str] = ["", *characters.splitlines(), " "]

    def run(self, pixels: Pixels) -> Floats:
        """Take RGB rows; the models expect BGR planes between -1 and 1."""
        planes = pixels.transpose(2, 0, 1)[None, ::-1].astype(np.float32, order="C")
        output: Floats = self._session.run(None, {"x": planes / 127.5 - 1})[0][0]
        return output


@cache
def models() -> tuple[Model, Model]:
    """The detector and the recogniser."""
    return Model("det"), Model("rec")
