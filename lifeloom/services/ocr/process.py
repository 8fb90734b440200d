"""Local OCR for Chinese and English. Importing this module loads no model."""

from functools import cache

from PIL import Image

from lifeloom.core.child_process import ChildProcess
from lifeloom.core.errors import LifeloomError
from lifeloom.services.ocr.lines import Line, in_rows, join_lines

__all__ = ["Line", "OcrProcess", "OcrStoppedError", "join_lines", "read_lines"]


class OcrStoppedError(LifeloomError):
    """The OCR process ended without an answer. Trying again later may work."""

    status = 503


def read_lines(image: Image.Image) -> list[Line]:
    """The text of an image from `decode`, in reading order. The models stay in this process."""
    import numpy as np

    pixels = np.asarray(image)
    del image  # which frees it, if the caller kept none

    from lifeloom.services.ocr.engine import recognise

    return [line for row in in_rows(recognise(pixels)) for line in row]


def _stopped() -> OcrStoppedError:
    return OcrStoppedError(
        "Text recognition stopped before it finished, perhaps for lack of memory. Try again."
    )


class OcrProcess(ChildProcess):
    def __init__(self, idle_seconds: float = 30) -> None:
        super().__init__("lifeloom.services.ocr.child", _stopped, idle_seconds)

    def read(self, data: bytes) -> list[Line]:
        """Decode and read an image file. Raises what `decode` raises, or `OcrStoppedError`."""
        lines: list[Line] = self.ask(data)
        return lines


@cache
def shared_ocr() -> OcrProcess:
    return OcrProcess()
