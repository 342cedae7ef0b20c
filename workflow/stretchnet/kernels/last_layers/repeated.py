"""Several arc-cosine steps in a row, as in Cho and Saul's deep kernels."""

from typing import Annotated, ClassVar, Literal

from annotated_types import Ge, Le

from stretchnet.backends.base import DeviceArray
from stretchnet.common import Array
from stretchnet.kernels.last_layers.arc_cosine import arc_cosine
from stretchnet.kernels.last_layers.base import LastLayer


class Repeated(LastLayer):
    """Several infinitely wide random ReLU layers, each on the one before."""

    runs_on_device: ClassVar[bool] = True

    method: Literal["repeated"] = "repeated"
    depth: Annotated[int, Ge(1), Le(20)] = 2
    """The number of layers."""

    def __call__(
        self, products: DeviceArray, row_squares: Array, column_squares: Array
    ) -> DeviceArray:
        for layer in range(self.depth):
            # Each layer halves a vector's squared norm.
            products = arc_cosine(products, row_squares / 2**layer, column_squares / 2**layer)
        return products
