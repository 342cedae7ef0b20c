"""The neural tangent kernel of Jacot, Gabriel and Hongler, for ReLU layers without biases."""

from typing import Annotated, Literal

import numpy as np
from annotated_types import Ge, Le

from stretchnet.common import Array
from stretchnet.kernels.last_layers.arc_cosine import arc_cosine
from stretchnet.kernels.last_layers.base import LastLayer


class Tangent(LastLayer):
    """The inner products of the gradients of an infinitely wide ReLU network, by its weights."""

    method: Literal["ntk"] = "ntk"
    depth: Annotated[int, Ge(1), Le(20)] = 1
    """The number of hidden layers."""

    def __call__(self, products: Array, row_squares: Array, column_squares: Array) -> Array:
        tangent = products
        for layer in range(self.depth):
            # Each layer halves a vector's squared norm.
            rows = row_squares / 2**layer
            columns = column_squares / 2**layer
            norms = np.sqrt(np.outer(rows, columns)).clip(np.finfo(products.dtype).tiny)
            cosines = (products / norms).clip(-1, 1)
            both_active = np.arccos(-cosines) / (2 * np.pi)
            products = arc_cosine(products, rows, columns)
            tangent = (tangent * both_active + products).astype(products.dtype)
        return tangent
