"""A linear SVM on features that are too many for a kernel to be the cheaper way.

It is liblinear's method: dual coordinate descent with shrinking (Hsieh et al., 2008). liblinear
itself takes several times the time and memory here, since it copies dense features into sparse
float64, reads them again for each class, and starts each C from nothing.
"""

from collections.abc import Sequence

import numpy as np

from stretchnet.classifiers.logistic import LinearMachine
from stretchnet.common import Array
from stretchnet.kernels.tiles import spans, squared_norms
from stretchnet.network.simd import compiled
from stretchnet.seeds import stream

TOLERANCE = 0.05  # On the projected gradient. liblinear's 0.1 is on its range.
INTERCEPT = 0.5  # The constant feature. A larger one slows the descent.


@compiled
def _sweep(
    inputs: Array,
    labels: Array,
    order: Array,
    c: float,
    squares: Array,
    active: Array,
    alphas: Array,
    weights: Array,
) -> float:
    """Update each `active` pair of image and class. Returns the largest projected gradient.

    A pair that lies clear of the margin, with no weight, becomes inactive.
    """
    worst, ridge = 0.0, 0.5 / c
    for i in order:
        row = inputs[i]
        for label in range(len(weights)):
            if not active[i, label]:
                continue
            own, sign, total = weights[label], 1 if labels[i] == label else -1, np.float32(0)
            for k in range(len(row)):
                total += own[k] * row[k]
            alpha = alphas[i, label]
            gradient = sign * total - 1 + ridge * alpha
            if alpha == 0 and gradient >= 0:
                active[i, label] = gradient < 0.2
                continue
            worst = max(worst, abs(gradient))
            alphas[i, label] = max(alpha - gradient / (squares[i] + ridge), 0)
            step = np.float32(sign * (alphas[i, label] - alpha))
            for k in range(len(row)):
                own[k] += step * row[k]
    return worst


def fit_linear_svm(
    features: Array, labels: Array, rows: Array, grid: Sequence[float], max_steps: int
) -> list[LinearMachine]:
    """The squared hinge, one against the rest, on the `rows`, for each C of a rising `grid`.

    C refers to features that are centred, and scaled to a mean squared norm of 1.
    """
    inputs = np.full((len(rows), features.shape[1] + 1), INTERCEPT, np.float32)
    values, classes = inputs[:, :-1], int(labels.max()) + 1
    for span in spans(len(rows)):
        values[span] = features[rows[span]]
    mean = values.mean(axis=0, dtype=np.float64).astype(np.float32)
    values -= mean
    scale = float(np.sqrt(squared_norms(values).mean())) or 1.0
    values /= scale
    alphas = np.zeros((len(rows), classes))
    weights = np.zeros((classes, inputs.shape[1]), np.float32)
    squares, rng, machines = squared_norms(inputs), stream("linear_svm", 0), []
    for c in grid:
        active, converged = np.ones(alphas.shape, bool), False
        for _ in range(max_steps):
            whole, order = active.all(), rng.permutation(len(rows))
            if _sweep(inputs, labels[rows], order, c, squares, active, alphas, weights) < TOLERANCE:
                if converged := bool(whole):
                    break
                active[:] = True
        slopes = weights[:, :-1].T / scale
        machines.append(
            LinearMachine(slopes, INTERCEPT * weights[:, -1] - mean @ slopes, converged)
        )
    return machines
