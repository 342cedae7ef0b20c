"""No last layer."""

from typing import ClassVar, Literal

from stretchnet.backends.base import DeviceArray
from stretchnet.common import Array
from stretchnet.kernels.last_layers.base import LastLayer


class Linear(LastLayer):
    """The features' own inner products."""

    runs_on_device: ClassVar[bool] = True

    method: Literal["linear"] = "linear"

    def __call__(
        self, products: DeviceArray, row_squares: Array, column_squares: Array
    ) -> DeviceArray:
        return products
