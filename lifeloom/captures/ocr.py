"""Local OCR for Chinese and English. Importing this module loads no model."""

import subprocess
import sys
import threading
from multiprocessing import Pipe
from pathlib import Path

from PIL import Image

from lifeloom.captures.ocr_lines import Line, in_rows, join_lines
from lifeloom.core.errors import LifeloomError

__all__ = ["Line", "OcrProcess", "OcrStoppedError", "join_lines", "read_lines"]


class OcrStoppedError(LifeloomError):
    """The OCR process ended without an answer. Trying again later may work."""

    status = 503


def read_lines(image: Image.Image) -> list[Line]:
    """The text of an image from `decode`, in reading order. The models stay in this process."""
    from lifeloom.captures.ocr_engine import recognise

    return [line for row in in_rows(recognise(image)) for line in row]


class OcrProcess:
    """Reads one image at a time in a child process that lives only while there is work."""

    def __init__(self, idle_seconds: float = 30) -> None:
        self._idle_seconds = idle_seconds
        self._turn = threading.Lock()
        # Separate from `_turn`, so that `close` does not wait for a long image.
        self._state = threading.Lock()
        self._child: _Child | None = None
        self._closings = 0

    def read(self, data: bytes) -> list[Line]:
        """Decode and read an image file. Raises what `decode` raises, or `OcrStoppedError`."""
        closings = self._closings
        with self._turn:
            # The second try covers a child that died, or left for idleness just as it was asked.
            for _ in range(2):
                with self._state:
                    if closings != self._closings:
                        break
                    child = self._child = self._child or _Child(self._idle_seconds)
                try:
                    return child.read(data)
                except (EOFError, OSError):
                    child.stop()
                    self._child = None
        raise OcrStoppedError(
            "Text recognition stopped before it finished, perhaps for lack of memory. Try again."
        )

    def close(self) -> None:
        """End the child now and fail the reads under way. A later `read` starts another."""
        with self._state:
            self._closings += 1
            child, self._child = self._child, None
        if child:
            child.stop()


class _Child:
    def __init__(self, idle_seconds: float) -> None:
        self._connection, theirs = Pipe()
        # Not multiprocessing's spawn, which imports the parent's main module again in the child.
        command = [sys.executable, "-m", "lifeloom.captures.ocr_child"]
        with theirs:
            self._process = subprocess.Popen(
                [*command, str(theirs.fileno()), str(idle_seconds)],
                cwd=Path(__file__).parents[2],
                stdin=subprocess.PIPE,
                pass_fds=[theirs.fileno()],
            )
        threading.Thread(target=self._reap, daemon=True).start()

    def read(self, data: bytes) -> list[Line]:
        self._connection.send_bytes(data)
        answer = self._connection.recv()
        if isinstance(answer, list):
            return answer
        error, template, values = answer
        raise error(template, **values)

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()

    def _reap(self) -> None:
        self._process.wait()
        if self._process.stdin:
            self._process.stdin.close()
