"""The arc-cosine step: the inner product after an infinitely wide random ReLU layer."""

import numpy as np

from stretchnet.common import Array

CHUNK_VALUES = 2**15  # The dozen passes below then run in cache.


def arc_cosine(products: Array, row_squares: Array, column_squares: Array) -> Array:
    """|x||y|(sin t + (pi - t) cos t) / 2pi, from x.y, x.x and y.y. A zero vector gives zero."""
    out = np.empty_like(products)
    row_norms, column_norms = (np.sqrt(s).astype(out.dtype) for s in (row_squares, column_squares))
    step = max(1, CHUNK_VALUES // len(column_norms))
    for start in range(0, len(out), step):
        rows = slice(start, start + step)
        norms = np.outer(row_norms[rows], column_norms)
        cos = (products[rows] / np.maximum(norms, np.finfo(out.dtype).tiny)).clip(-1, 1)
        sin = np.sqrt((1 - cos) * (1 + cos))
        out[rows] = norms * (sin + np.arccos(-cos) * cos) / (2 * np.pi)
    return out
