"""What a last layer is. docs/add-a-method.md shows how to write one."""

from typing import ClassVar

import numpy as np

from stretchnet.backends.base import DeviceArray
from stretchnet.common import Array
from stretchnet.kinds import Method

DIAGONAL_BLOCK = 64


class LastLayer(Method):
    """An infinitely wide layer after the features, which is known by its inner products."""

    # Whether it takes a back end's arrays. If not, it is given NumPy's.
    runs_on_device: ClassVar[bool] = False

    def __call__(
        self, products: DeviceArray, row_squares: Array, column_squares: Array
    ) -> DeviceArray:
        """Return the kernel, from the features' inner products and their squared norms.

        `products` and the result are (rows, columns). Each entry of the result may depend only on
        its own product, its row's square and its column's square.
        """
        raise NotImplementedError

    def diagonal(self, squares: Array) -> Array:
        """Return each image's kernel with itself, from its squared norm."""
        blocks = np.split(squares, range(DIAGONAL_BLOCK, len(squares), DIAGONAL_BLOCK))
        return np.concatenate([self(np.diag(block), block, block).diagonal() for block in blocks])

    def slope(self) -> float:
        """Return how the kernel grows with the product of two unrelated features of norm 1."""
        step = 1e-3
        ((below, above),) = self(np.array([[-step, step]]), np.ones(1), np.ones(2))
        return float(above - below) / (2 * step)
