"""Final kernels, read a block at a time, whether they are stored or computed on demand.

Rows number the training images and then the test images. Columns number the training images.
"""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np

from stretchnet.common import Array
from stretchnet.files import load_bundle
from stretchnet.kernels.arccos import arc_cosine
from stretchnet.kernels.tiles import product_tiles, spans, squared_norms


@dataclass(frozen=True)
class Finish:
    """What turns inner products into the final kernel, as the schema's `classifiers` describe."""

    centre: bool = False
    unit_diagonal: bool = False
    last_layer: Literal["arc_cosine", "linear"] = "arc_cosine"

    def __call__(self, products: Array, row_squares: Array, column_squares: Array) -> Array:
        if self.last_layer == "linear":
            return products
        return arc_cosine(products, row_squares, column_squares)


def _inverse_norms(squares: Array) -> Array:
    """A zero vector stays zero."""
    return np.divide(1, np.sqrt(squares), out=np.zeros(len(squares)), where=squares > 0)


@dataclass
class StoredKernel:
    matrix: Array

    @classmethod
    def from_linear(cls, products: Array, squares: Array, finish: Finish) -> "StoredKernel":
        """It may overwrite `products`."""
        train = products.shape[1]
        if finish.centre:
            means = products.mean(axis=1, dtype=np.float64)  # Each row's product with the centre.
            products -= means[:, None]
            products -= means[:train] - means[:train].mean()
            squares = np.maximum(squares - 2 * means + means[:train].mean(), 0)
        if finish.unit_diagonal:
            factors = _inverse_norms(squares)
            products *= factors[:, None]
            products *= factors[:train]
            squares = squares * factors**2
        return cls(finish(products, squares, squares[:train]))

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
    finish: Finish = Finish()

    @classmethod
    def from_linear(cls, features: Array, train: int, finish: Finish) -> "ExactKernel":
        """It may overwrite `features`, of which the first `train` are the training images'."""
        if finish.centre:
            features -= features[:train].mean(axis=0, dtype=np.float64)
        if finish.unit_diagonal:
            features *= _inverse_norms(squared_norms(features))[:, None]
        return cls(features, finish)

    @cached_property
    def _squares(self) -> Array:
        return squared_norms(self.features)

    def diagonal(self, rows: Array) -> Array:
        return self._squares[rows] / (1 if self.finish.last_layer == "linear" else 2)

    def between(self, rows: Array, columns: Array) -> Array:
        out = np.empty((len(rows), len(columns)), self.features.dtype)
        for i, j, tile in product_tiles(self.features[rows], self.features[columns]):
            out[i, j] = self.finish(tile, self._squares[rows[i]], self._squares[columns[j]])
        return out

    def among(self, rows: Array) -> Array:
        out = np.empty((len(rows), len(rows)))
        for i, j, products in product_tiles(self.features[rows]):
            tile = self.finish(products, self._squares[rows[i]], self._squares[rows[j]])
            out[i, j], out[j, i] = tile, tile.T
        return out


@dataclass
class LinearKernel:
    """Plain inner products. A linear model takes the features themselves."""

    features: Array


Kernel: TypeAlias = StoredKernel | ExactKernel


def load_kernel(path: Path, finish: Finish) -> Any:
    """A `Kernel` or a `LinearKernel`, according to the rule that wrote the file."""
    meta, arrays = load_bundle(path)
    if meta["kind"] == "products":
        return StoredKernel.from_linear(arrays["products"], arrays["squares"], finish)
    if meta["kind"] == "exact":
        return ExactKernel.from_linear(arrays["features"], meta["train"], finish)
    return (StoredKernel if meta["kind"] == "stored" else LinearKernel)(**arrays)
