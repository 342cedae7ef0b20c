"""A linear SVM on features that are too many for a kernel to be the cheaper way."""

import warnings
from collections.abc import Sequence

import numpy as np

from stretchnet.classifiers.logistic import LinearMachine
from stretchnet.common import Array
from stretchnet.kernels.tiles import spans, squared_norms

TOLERANCE = 0.1  # liblinear's own for its dual solver. scikit-learn's default is 1,000 times finer.


def fit_linear_svm(
    features: Array, labels: Array, rows: Array, grid: Sequence[float], max_steps: int
) -> list[LinearMachine]:
    """liblinear's squared hinge, one against the rest, on the `rows`, for each C in `grid`.

    C refers to features scaled to a mean squared norm of 1.
    """
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import LinearSVC

    inputs = np.empty((len(rows), features.shape[1]))
    for span in spans(len(rows)):
        inputs[span] = features[rows[span]]
    scale = float(np.sqrt(squared_norms(inputs).mean())) or 1.0
    inputs /= scale
    machines = []
    for c in grid:
        svm = LinearSVC(C=c, dual=True, tol=TOLERANCE, max_iter=max_steps, random_state=0)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            svm.fit(inputs, labels[rows])
        weights, intercepts = svm.coef_.T / scale, svm.intercept_
        if len(svm.classes_) == 2:  # It then gives the second class's problem alone.
            weights, intercepts = (
                np.hstack([-weights, weights]),
                np.hstack([-intercepts, intercepts]),
            )
        machines.append(
            LinearMachine(weights.astype(features.dtype), intercepts, svm.n_iter_ < max_steps)
        )
    return machines
