"""A matrix that is laid out once for many products, each with a hundred rows or so.

BLAS lays it out anew for every product, and multiplies by zeros too. Most units in a sample from a
Boltzmann machine are zero.
"""

from functools import cached_property

import numpy as np

from stretchnet.backends.cpu.patch_products import product
from stretchnet.backends.cpu.simd import blank, compiled, empty, load_like, store
from stretchnet.common import Array

WIDTH = 64  # Columns in a panel. With a thousand rows, it stays in the L2 cache.
SPARSE = 0.35  # Below this share of non-zeros, it pays to pick them out.


@compiled
def _lay_out(matrix: Array, panels: Array) -> None:
    for p in range(len(panels)):
        part = matrix[:, p * WIDTH : (p + 1) * WIDTH]
        panel = panels[p]
        for k in range(len(part)):
            for c in range(part.shape[1]):
                panel[k, c] = part[k, c]
            for c in range(part.shape[1], WIDTH):
                panel[k, c] = 0


@compiled
def _dense(rows: Array, panels: Array, out: Array) -> None:
    """`out` has a spare row, so that each panel's columns can start an array of their own."""
    count, depth = rows.shape
    width = out.shape[1]
    outer = (np.arange(count) * depth).astype(np.uintp)
    inner = np.arange(depth).astype(np.uintp)
    for p in range(len(panels)):
        shifted = out.reshape(-1)[p * WIDTH : p * WIDTH + count * width].reshape(count, width)
        product(rows.reshape(-1), outer, inner, panels[p], shifted)


@compiled
def _sparse(rows: Array, panels: Array, out: Array) -> None:
    places = np.empty(rows.shape, np.uint32)
    counts = np.empty(len(rows), np.uintp)
    for i in range(len(rows)):
        found = np.uintp(0)
        for k in range(rows.shape[1]):
            places[i, found] = k
            found += np.uintp(rows[i, k] != 0)
        counts[i] = found
    for p in range(len(panels)):
        for i in range(len(rows)):
            sums = blank(WIDTH)
            for k in places[i, : counts[i]]:
                sums += rows[i, k] * load_like(panels, (p, k, 0), sums)
            store(out, (i, p * WIDTH), sums)


class Panels:
    """Stands for a float32 `matrix` in `rows @ matrix` and `rows @ matrix.T`, until it changes."""

    __array_ufunc__ = None  # NumPy then leaves `@` to this class.

    def __init__(self, matrix: Array) -> None:
        self._matrix = matrix

    @cached_property
    def T(self) -> "Panels":
        """This stands for the transposed matrix."""
        return Panels(self._matrix.T)

    @cached_property
    def _panels(self) -> Array:
        depth, width = self._matrix.shape
        panels = empty((-(-width // WIDTH), depth, WIDTH))
        _lay_out(self._matrix, panels)
        return panels

    def __rmatmul__(self, rows: Array) -> Array:
        depth, width = self._matrix.shape
        if rows.shape[1:] != (depth,):
            raise ValueError(f"Rows of shape {rows.shape} do not fit a matrix of {depth} rows.")
        rows = np.ascontiguousarray(rows, np.float32)
        out = empty((len(rows) + 1, len(self._panels) * WIDTH))
        multiply = _sparse if np.count_nonzero(rows != 0) < SPARSE * rows.size else _dense
        multiply(rows, self._panels, out)
        return out[:-1, :width]
