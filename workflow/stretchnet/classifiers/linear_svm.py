"""A linear SVM on features that are too many for a kernel to be the cheaper way.

It is liblinear's method: dual coordinate descent with shrinking (Hsieh et al., 2008). liblinear
itself takes several times the time and memory here, since it copies dense features into sparse
float64, reads them again for each class, and starts each C from nothing.
"""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from stretchnet.classifiers.base import MAX_STEPS, Classifier, Steps
from stretchnet.classifiers.machines import LinearMachine
from stretchnet.common import Array
from stretchnet.costs import Cost, KernelCost, Sizes
from stretchnet.kernels.tiles import spans, squared_norms
from stretchnet.seeds import stream

TOLERANCE = 0.05  # On the projected gradient. liblinear's 0.1 is on its range.
INTERCEPT = 0.5  # The constant feature. A larger one slows the descent.


def fit_linear_svm(
    features: Array, labels: Array, rows: Array, grid: Sequence[float], max_steps: int
) -> list[LinearMachine]:
    """Fit the `rows` of (images, features) for each C of a rising `grid`.

    The loss is the squared hinge, one against the rest. C refers to features that are centred, and
    scaled to a mean squared norm of 1.
    """
    from stretchnet.classifiers.linear_svm_loops import sweep

    inputs = np.full((len(rows), features.shape[1] + 1), INTERCEPT, np.float32)
    values = inputs[:, :-1]
    classes = int(labels.max()) + 1
    for span in spans(len(rows)):
        values[span] = features[rows[span]]
    mean = values.mean(axis=0, dtype=np.float64).astype(np.float32)
    values -= mean
    scale = float(np.sqrt(squared_norms(values).mean())) or 1.0
    values /= scale
    alphas = np.zeros((len(rows), classes))
    weights = np.zeros((classes, inputs.shape[1]), np.float32)
    squares = squared_norms(inputs)
    rng = stream("linear_svm", 0)
    machines = []
    for c in grid:
        active = np.ones(alphas.shape, bool)
        converged = False
        for _ in range(max_steps):
            all_active = active.all()
            order = rng.permutation(len(rows))
            if sweep(inputs, labels[rows], order, c, squares, active, alphas, weights) < TOLERANCE:
                if all_active:
                    converged = True
                    break
                active[:] = True
        slopes = weights[:, :-1].T / scale
        machines.append(
            LinearMachine(slopes, INTERCEPT * weights[:, -1] - mean @ slopes, converged)
        )
    return machines


class LinearSvm(Classifier):
    """A linear SVM, for a network with no stages that is unstretched or has a finite `width`."""

    reads = "wide features"
    machine = LinearMachine

    method: Literal["linear_svm"] = "linear_svm"
    max_steps: Steps = MAX_STEPS
    """The passes after which the solver stops, and reports that it did not converge."""

    def fit(
        self, kernel: Any, labels: Array, rows: Array, grid: Sequence[float]
    ) -> list[LinearMachine]:
        return fit_linear_svm(kernel.features, labels, rows, grid, self.max_steps)

    def fit_cost(self, sizes: Sizes, reading: KernelCost, count: int) -> Cost:
        values = sizes.train * reading.width
        return Cost((1 + count) * values * sizes.classes * 3e-9, reading.held_bytes + 4.5 * values)
