"""Final kernels, read a block at a time, whether they are stored or computed on demand.

Rows number the training images and then the test images. Columns number the training images.
"""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from stretchnet.common import Array
from stretchnet.files import load_bundle
from stretchnet.kernels.arccos import arc_cosine
from stretchnet.kernels.tiles import product_tiles, spans, squared_norms


@dataclass
class StoredKernel:
    matrix: Array

    @classmethod
    def from_linear(cls, products: Array, squares: Array) -> "StoredKernel":
        return cls(arc_cosine(products, squares, squares[: products.shape[1]]))

    def diagonal(self, rows: Array) -> Array:
        return self.matrix[rows, rows]

    def between(self, rows: Array, columns: Array) -> Array:
        return self.matrix[np.ix_(rows, columns)]

    def among(self, rows: Array) -> Array:
        """The symmetric block of some training images, in the float64 that solvers want."""
        out = np.empty((len(rows), len(rows)))
        for span in spans(len(rows)):
            out[span] = self.between(rows[span], rows)
        return out


@dataclass
class ExactKernel:
    """Theorem 4.1. It keeps A'x for each image, since the kernel itself may not fit in memory."""

    features: Array

    @cached_property
    def _squares(self) -> Array:
        return squared_norms(self.features)

    def diagonal(self, rows: Array) -> Array:
        return self._squares[rows] / 2

    def between(self, rows: Array, columns: Array) -> Array:
        out = np.empty((len(rows), len(columns)), self.features.dtype)
        for i, j, tile in product_tiles(self.features[rows], self.features[columns]):
            out[i, j] = arc_cosine(tile, self._squares[rows[i]], self._squares[columns[j]])
        return out

    def among(self, rows: Array) -> Array:
        out = np.empty((len(rows), len(rows)))
        for i, j, products in product_tiles(self.features[rows]):
            tile = arc_cosine(products, self._squares[rows[i]], self._squares[rows[j]])
            out[i, j], out[j, i] = tile, tile.T
        return out


@dataclass
class LinearKernel:
    """Plain inner products. A linear model takes the features themselves."""

    features: Array


Kernel: TypeAlias = StoredKernel | ExactKernel


def project(images: Array, basis: Array) -> Array:
    """Rows with the inner products of A'x, in no more dimensions than x has."""
    if basis.shape[1] > basis.shape[0]:
        basis = np.linalg.qr(basis.T.astype(np.float64)).R.T.astype(basis.dtype)
    return images @ basis


def load_kernel(path: Path) -> Any:
    """A kernel of any of the three kinds."""
    meta, arrays = load_bundle(path)
    kinds: dict[str, Any] = {"stored": StoredKernel, "exact": ExactKernel, "linear": LinearKernel}
    return kinds[meta["kind"]](**arrays)
