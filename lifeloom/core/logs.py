"""Logging that holds no user text."""

import logging
import traceback
from pathlib import Path
from types import TracebackType

type _ExcInfo = tuple[type[BaseException], BaseException, TracebackType | None]


def describe(error: BaseException) -> str:
    """An exception's type and place. Its message is left out, since it can quote user data."""
    frames = traceback.extract_tb(error.__traceback__)[-8:]
    places = " < ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in frames[::-1])
    return f"{type(error).__name__} at {places}"


class _Formatter(logging.Formatter):
    def formatException(self, ei: _ExcInfo | tuple[None, None, None]) -> str:  # noqa: N802
        return describe(ei[1]) if ei[1] else ""


def configure_logging() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
