"""The program behind `OcrProcess`."""

import os

from lifeloom.core.child_process import serve
from lifeloom.services.ocr.process import read_lines
from lifeloom.services.pictures.images import decode

if __name__ == "__main__":
    os.nice(3)  # behind requests; any further, and another user's import would starve it
    serve(lambda data: read_lines(decode(data)))
