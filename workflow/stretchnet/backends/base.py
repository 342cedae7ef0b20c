"""What a back end provides.

An operation takes NumPy arrays or arrays on the device, and leaves its result on the device. So a
method moves its data there once, and calls `to_host` for what it must have in NumPy. For the `cpu`
back end the two kinds are the same, and moving costs nothing.
"""

from typing import Any, Protocol, TypeAlias

from stretchnet.common import Array
from stretchnet.network.coding import CodingStage, Dictionary
from stretchnet.network.stages import Network, Shape, Weights

DeviceArray: TypeAlias = Any  # A NumPy array or a PyTorch tensor, as the back end has it.


class Forward(Protocol):
    """A network that is ready to run."""

    @property
    def output_shape(self) -> Shape: ...

    def __call__(self, images: Array) -> DeviceArray:
        """From (images, height, width, channels) to (images, *output_shape), in float32."""


class Trainable(Forward, Protocol):
    def backward(self, grad: DeviceArray) -> Weights:
        """The weights' gradients, given that of the last call's output. Once for each call.

        A filter of zeros is outside the connection table, and its gradient may be given as zero.
        """

    def load(self, weights: Weights) -> None:
        """Use these weights from now on."""


class Backend(Protocol):
    name: str  # As a record names it.
    device: str  # As `torch.device` names it.
    # The functions of its arrays: `numpy` or `torch`. Methods use only what the two have in common.
    xp: Any
    tile_factor: int  # By which it lengthens the sides of a kernel's tiles.

    def to_device(self, array: Any, dtype: Any = None) -> DeviceArray:
        """It may share the array's memory. `dtype` is one of `xp`."""

    def to_host(self, array: DeviceArray) -> Array:
        """It may share the array's memory."""

    def zeros(self, shape: tuple[int, ...], dtype: Any) -> DeviceArray: ...

    def forward_pass(self, stages: Network, weights: Weights, image: Shape) -> Forward:
        """`layers.forward`, prepared for images of one shape."""

    def trainable_pass(self, stages: Network, weights: Weights, image: Shape) -> Trainable:
        """The same, with `layers.backward`."""

    def coding_pass(
        self, maps: DeviceArray, stage: CodingStage, dictionary: Dictionary
    ) -> DeviceArray:
        """One stage of our own recipe, as `coding.encode` defines it."""

    def inner_products(self, left: DeviceArray, right: DeviceArray) -> DeviceArray:
        """left @ right.T, in their type."""

    def reusable(self, matrix: DeviceArray) -> Any:
        """A float32 matrix, made ready for many products `rows @ it` or `rows @ it.T`.

        It serves for nothing else, and only until the matrix changes.
        """

    def squared_norms(self, rows: DeviceArray) -> DeviceArray:
        """Summed in float64."""

    def solve_positive(self, matrix: DeviceArray, targets: DeviceArray) -> DeviceArray:
        """The x of matrix @ x = targets. It may overwrite the matrix.

        Raises NumPy's `LinAlgError` if the matrix is not positive definite.
        """

    def solve_with_diagonal(
        self, matrix: DeviceArray, targets: DeviceArray
    ) -> tuple[DeviceArray, DeviceArray]:
        """The same x, and the diagonal of the matrix's inverse."""

    def sigmoid(self, drive: DeviceArray) -> DeviceArray: ...

    def noisy_relu(self, drive: DeviceArray, noise: DeviceArray) -> DeviceArray:
        """max(0, drive + noise * sqrt(sigmoid(drive))), of float32 matrices."""

    def ascend(
        self,
        value: DeviceArray,
        velocity: DeviceArray,
        direction: DeviceArray,
        rate: float,
        decay: float,
        momentum: float,
    ) -> None:
        """velocity = momentum * velocity + rate * (direction - decay * value); value += velocity.

        `value` and `velocity` are contiguous float32 arrays on the device, which it changes.
        """

    def descend(
        self,
        value: DeviceArray,
        velocity: DeviceArray,
        gradient: DeviceArray,
        rate: float,
        decay: float,
        momentum: float,
    ) -> None:
        """Likewise, with gradient + decay * value in the brackets, and value -= velocity."""
