"""The linear SVM's compiled loop, apart so that only fitting one imports Numba."""

import numpy as np

from stretchnet.backends.cpu.simd import compiled
from stretchnet.common import Array


@compiled
def sweep(
    inputs: Array,
    labels: Array,
    order: Array,
    c: float,
    squares: Array,
    active: Array,
    alphas: Array,
    weights: Array,
) -> float:
    """Update each `active` pair of image and class, and return the largest projected gradient.

    `inputs` is (images, features), `weights` is (classes, features), and `active` and `alphas` are
    (images, classes). A pair that lies clear of the margin, with no weight, becomes inactive.
    """
    worst = 0.0
    ridge = 0.5 / c
    for i in order:
        row = inputs[i]
        for label in range(len(weights)):
            if not active[i, label]:
                continue
            line = weights[label]
            sign = 1 if labels[i] == label else -1
            total = np.float32(0)
            for k in range(len(row)):
                total += line[k] * row[k]
            alpha = alphas[i, label]
            gradient = sign * total - 1 + ridge * alpha
            if alpha == 0 and gradient >= 0:
                active[i, label] = gradient < 0.2
                continue
            worst = max(worst, abs(gradient))
            alphas[i, label] = max(alpha - gradient / (squares[i] + ridge), 0)
            step = np.float32(sign * (alphas[i, label] - alpha))
            for k in range(len(row)):
                line[k] += step * row[k]
    return worst
