"""The classifier of the 2009 authors' package: a softmax that learns from one image at a time.

Each step adds a multiple of one image's features to each class's weights. So the weights are their
random start plus a combination of the training images, and training needs only inner products.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from stretchnet.backends.current import backend, beside, to_device, to_host
from stretchnet.classifiers.base import Classifier, Grid
from stretchnet.common import Array
from stretchnet.costs import FLOPS, Cost, KernelCost, Sizes
from stretchnet.kernels.matrices import LinearKernel
from stretchnet.kernels.shards import linear_kernel
from stretchnet.progress import progress
from stretchnet.seeds import stream
from stretchnet.settings import Count, NonNegative, Positive

START_BOUND = 0.015
BLOCK = 60  # Images whose logits come from one matrix product, and are then kept up to date.


def starting_weights(features: int, classes: int) -> Array:
    """Return (features, classes) random weights, which are the same in every draw."""
    weights = stream("softmax start", 0).uniform(-START_BOUND, START_BOUND, (features, classes))
    return weights.astype(np.float32)


def visiting_order(rows: Array) -> Array:
    """Return the `rows` in the one shuffled order that every epoch follows."""
    return stream("softmax order", 0).permutation(rows)


@dataclass
class OnlineMachine:
    """A fitted softmax, whose weights are their start plus a combination of training images."""

    weights: Array  # (training images, classes): each image's part in each class's weights.
    intercepts: Array
    converged: bool = True  # It has no criterion to meet: it stops after its epochs.

    def logits(self, features: Array, rows: Array) -> Array:
        """Return (rows, classes) logits from (images, features), training images first."""
        learned = features[: len(self.weights)].T @ self.weights.astype(features.dtype)
        return features[rows] @ (starting_weights(*learned.shape) + learned) + self.intercepts

    def predict(self, kernel: LinearKernel, labels: Array, rows: Array) -> Array:
        """Return the class of each of the kernel's `rows`."""
        return self.logits(kernel.features, rows).argmax(axis=1)


def _epoch(products: Array, start: Array, labels: Array, parts: Array, rate: float) -> None:
    """Visit the images in their order. Their logits are `start + products @ parts`."""
    for first in range(0, len(labels), BLOCK):
        block = slice(first, first + BLOCK)
        logits = start[block] + products[block] @ parts
        near = products[block, block]
        steps = np.zeros_like(logits)
        for i, label in enumerate(labels[block]):
            own = logits[i] + near[i] @ steps
            chances = np.exp(np.maximum(own - own.max(), -60))  # Smaller ones would be subnormal.
            steps[i] = -rate / chances.sum() * chances
            steps[i, label] += rate
        parts[block] += steps


class OnlineSoftmax(Classifier):
    """Softmax regression by online descent, on a network's outputs as they are. It has no penalty,
    and stops after its epochs, so it under-fits outputs that are small."""

    reads = "raw outputs"
    machine = OnlineMachine
    chooses_c = False

    method: Literal["online_softmax"] = "online_softmax"
    c_grid: Grid = (1.0,)
    """The multiples of `learning_rate` to choose among. A larger one fits closer, as a C does."""
    epochs: Count = 30
    """The number of passes over the training images, all in one shuffled order."""
    learning_rate: Positive = 0.01
    """The step in the first epoch."""
    slowing: NonNegative = 0.03
    """After n epochs, the step is divided by 1 + n times this."""

    def fit(
        self, kernel: Any, labels: Array, rows: Array, grid: Sequence[float]
    ) -> list[OnlineMachine]:
        order = visiting_order(rows)
        classes = int(labels.max()) + 1
        features = to_device(kernel.features[order])
        products = linear_kernel(features).matrix().astype(np.float64)
        products += 1  # The biases are the weights of a constant feature.
        weights = starting_weights(features.shape[1], classes)
        start = to_host(backend().inner_products(features, beside(weights.T, features)))
        machines = []
        for multiple in grid:
            parts = np.zeros((len(order), classes))
            for epoch in progress("epochs", range(self.epochs)):
                rate = multiple * self.learning_rate / (1 + self.slowing * epoch)
                _epoch(products, start, labels[order], parts, rate)
            machines.append(OnlineMachine(np.zeros((len(labels), classes)), parts.sum(axis=0)))
            machines[-1].weights[order] = parts
        return machines

    def fit_cost(self, sizes: Sizes, reading: KernelCost, count: int) -> Cost:
        visit = 1.5e-5 + 4 * sizes.train * sizes.classes / FLOPS
        products = 1.5 * sizes.train * reading.width / FLOPS
        seconds = sizes.train * (count * self.epochs * visit + products)
        return Cost(
            seconds, reading.held_bytes + sizes.train * (4 * reading.width + 8 * sizes.train)
        )
