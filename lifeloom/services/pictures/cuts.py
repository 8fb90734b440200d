"""Choose where to cut a long image so that no text is split."""

import numpy as np
from PIL import Image

_CLEARANCE = 9


def cut_rows(image: Image.Image, limit: int) -> list[tuple[int, int]]:
    """Return the top and bottom of adjoining pieces, each at most `limit` rows high."""
    pieces, top = [], 0
    while (remaining := image.height - top) > limit:
        # Stopping short of the end keeps the last piece from being a sliver.
        last = top + min(limit, remaining - limit // 8)
        first = last - limit // 4
        cut = first + _quietest_row(image.crop((0, first, image.width, last)))
        pieces.append((top, cut))
        top = cut
    return [*pieces, (top, image.height)]


def _quietest_row(band: Image.Image) -> int:
    """The lowest of the rows with the fewest edges on and around them."""
    grey = np.asarray(band.convert("L"), dtype=np.int16)
    edges = (np.abs(np.diff(grey, axis=1)) > 12).sum(axis=1)
    around = np.convolve(edges, np.ones(_CLEARANCE), mode="valid")
    return len(around) - 1 - int(around[::-1].argmin()) + _CLEARANCE // 2
