"""Inner products in tiles of bounded size.

One BLAS call whose result passes 2^31 entries can be silently wrong, or crash.
"""

from collections.abc import Iterator

import numpy as np

from stretchnet.backends.base import DeviceArray
from stretchnet.backends.current import backend, to_device, to_host
from stretchnet.common import Array
from stretchnet.kernels.rounding import product_unit

TILE = 1024


def pieces(length: int, size: int) -> list[slice]:
    """Cut range(length) into consecutive slices of at most that size."""
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def spans(length: int, factor: int = 1) -> list[slice]:
    """Cut range(length) into `pieces` of at most `factor` tiles each."""
    return pieces(length, factor * TILE)


def pick(matrix: Array, rows: Array, columns: Array) -> Array:
    """Return matrix[np.ix_(rows, columns)], but faster, by reading it as it is stored."""
    if matrix.strides[0] < matrix.strides[1]:
        return pick(matrix.T, columns, rows).T
    out = np.empty((len(rows), len(columns)), matrix.dtype)
    for row, line in zip(rows.tolist(), out, strict=True):
        line[:] = matrix[row].take(columns)
    return out


def product_tiles(
    left: DeviceArray, right: DeviceArray | None = None
) -> Iterator[tuple[slice, slice, DeviceArray]]:
    """Yield the rows, columns and values of each tile of left @ right.T.

    Both are (images, features), and may be `rounded`. Without `right`, only the tiles of
    left @ left.T that lie on or above the diagonal are given.
    """
    left = to_device(left)
    factor = backend().tile_factor
    other = left if right is None else to_device(right)
    unit = product_unit(left)
    for rows in spans(len(left), factor):
        for columns in spans(len(other), factor):
            if right is not None or columns.start >= rows.start:
                tile = backend().inner_products(left[rows], other[columns])
                yield rows, columns, tile if unit == 1 else unit * tile


def squared_norms(features: DeviceArray) -> Array:
    """Return the squared norm of each row of (images, features), as a NumPy array."""
    return product_unit(features) * to_host(backend().squared_norms(features))
