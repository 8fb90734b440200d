"""A secret orthogonal rotation: it keeps every distance, and hinders turning vectors into text."""

import hashlib
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

WIDTHS = (384, 512, 768, 1024, 1536, 3072)  # those that have an index
_ROUNDS = 4


def rotate(vectors: NDArray[np.float32], key: bytes) -> NDArray[np.float32]:
    """Unit rows, padded to the next indexed width. Wider ones are projected onto the widest.

    Rounds of keyed sign flips, a keyed permutation and a Hartley transform need no stored matrix,
    and depend on no random generator whose output could change between releases.
    """
    given = vectors.shape[1]
    width = next((width for width in WIDTHS if width >= given), given)
    turned = np.zeros((len(vectors), width))
    turned[:, :given] = vectors
    for signs, order in _rounds(key, width):
        spectrum = np.fft.fft((turned * signs)[:, order], norm="ortho")
        turned = spectrum.real - spectrum.imag
    turned = turned[:, : WIDTHS[-1]]
    lengths = np.maximum(np.linalg.norm(turned, axis=1, keepdims=True), 1e-12)
    return np.asarray(turned / lengths, np.float32)


@lru_cache(maxsize=32)
def _rounds(key: bytes, width: int) -> list[tuple[NDArray[np.float64], NDArray[np.intp]]]:
    stream = np.frombuffer(hashlib.shake_256(key).digest(_ROUNDS * width * 8), "<u8")
    return [
        (np.where(draws & 1, 1.0, -1.0), np.argsort(draws, kind="stable"))
        for draws in stream.reshape(_ROUNDS, width)
    ]
