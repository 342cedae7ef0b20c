"""What a classifier is. Most are written as a `kernel.KernelClassifier`, which needs one method."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any, ClassVar, Literal, TypeAlias

from annotated_types import Ge, Le, MinLen

from stretchnet.common import Array
from stretchnet.costs import Cost, KernelCost, Sizes
from stretchnet.kernels.matrices import Finish
from stretchnet.kinds import Method
from stretchnet.settings import Positive

Grid: TypeAlias = Annotated[tuple[Positive, ...], MinLen(1)]
Steps: TypeAlias = Annotated[int, Ge(1), Le(2_000_000_000)]
MAX_STEPS = 1_000_000


class Classifier(Method):
    """An entry of `classifiers`."""

    # What it reads: a kernel; an unstretched network's outputs, in the span of the training
    # images' or just as they are; or the features of a network with no stages, which can be too
    # many for a kernel.
    reads: ClassVar[Literal["kernel", "outputs", "raw outputs", "wide features"]]
    # What fitting it gives: a class of `weights` and `intercepts`, like `machines.Machine`.
    machine: ClassVar[type[Any]]
    chooses_c: ClassVar[bool] = True

    c_grid: Grid = (1.0, 10.0, 100.0)
    """The values of C to choose among. The penalty is 1/C, for a mean kernel diagonal of 1."""
    weigh_validation: bool = False
    """Score validation images by accuracy, with each class weighted by its size in the test set."""

    @property
    def finish(self) -> Finish:
        """It says how inner products become the kernel that this classifier reads."""
        return Finish()

    def fit(self, kernel: Any, labels: Array, rows: Array, grid: Sequence[float]) -> list[Any]:
        """Fit a machine for each C of a rising `grid`, on the training images `rows` alone."""
        raise NotImplementedError

    def fit_cost(self, sizes: Sizes, reading: KernelCost, count: int) -> Cost:
        """Estimate the cost of fitting `count` values of C."""
        raise NotImplementedError

    def scoring_cost(self, sizes: Sizes, reading: KernelCost) -> Cost:
        """Estimate the cost of predicting the test images."""
        return Cost(0, 2 * reading.held_bytes)

    def problems(self) -> Iterator[str]:
        """Yield each way in which its settings do not fit each other."""
        yield from ()
