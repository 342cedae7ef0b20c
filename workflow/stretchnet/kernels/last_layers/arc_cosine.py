"""The arc-cosine step: the inner product after an infinitely wide random ReLU layer."""

from typing import ClassVar, Literal

import numpy as np

from stretchnet.backends.base import DeviceArray
from stretchnet.backends.current import beside, namespace
from stretchnet.common import Array
from stretchnet.kernels.last_layers.base import LastLayer

# The dozen passes below then run in cache. A device wants far more work in each.
CHUNK_VALUES = 2**15
DEVICE_CHUNK_VALUES = 2**24


def arc_cosine(products: DeviceArray, row_squares: Array, column_squares: Array) -> DeviceArray:
    """Return |x||y|(sin t + (pi - t) cos t) / 2pi, where t is the angle between x and y.

    `products` holds x.y as (rows, columns), and the squares hold x.x and y.y. A zero vector
    gives zero. The result is computed wherever the `products` are.
    """
    xp = namespace(products)
    out = xp.empty_like(products)
    row_norms = beside(np.sqrt(row_squares), out)
    column_norms = beside(np.sqrt(column_squares), out)
    step = max(1, (CHUNK_VALUES if xp is np else DEVICE_CHUNK_VALUES) // len(column_norms))
    for start in range(0, len(out), step):
        rows = slice(start, start + step)
        norms = xp.outer(row_norms[rows], column_norms)
        cos = (products[rows] / norms.clip(xp.finfo(out.dtype).tiny)).clip(-1, 1)
        sin = xp.sqrt((1 - cos) * (1 + cos))
        out[rows] = norms * (sin + xp.arccos(-cos) * cos) / (2 * np.pi)
    return out


class ArcCosine(LastLayer):
    """An infinitely wide random ReLU layer, as in the 2014 paper's Theorem 4.1."""

    runs_on_device: ClassVar[bool] = True

    method: Literal["arc_cosine"] = "arc_cosine"

    def __call__(
        self, products: DeviceArray, row_squares: Array, column_squares: Array
    ) -> DeviceArray:
        return arc_cosine(products, row_squares, column_squares)

    def diagonal(self, squares: Array) -> Array:
        return squares / 2
