"""The dual problems of the SVM and of ridge regression, on one block of a kernel.

`shares` weight each image's loss. Each solver imports its library when called, since that takes
longer than most predictions.
"""

import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from stretchnet.common import Array, StretchnetError


class Solution(NamedTuple):
    """The decision values are block @ weights + intercepts, a column for each problem."""

    weights: Array
    intercepts: Array
    converged: bool


def solve_svm(
    block: Array, targets: Array, c: float, max_steps: int, shares: Array | None = None
) -> Solution:
    """A soft-margin SVM for each column of `targets`, whose entries are 1 and -1."""
    import sklearn
    from sklearn.svm import SVC

    weights, intercepts, converged = np.zeros(targets.shape), np.zeros(targets.shape[1]), True
    machine = SVC(C=c, kernel="precomputed", max_iter=max_steps)
    # The solution says so instead. `catch_warnings` is not safe among threads.
    warnings.filterwarnings("ignore", rf"Solver terminated early \(max_iter={max_steps}\)")
    # Checking the block for NaN again for each problem would take longer than solving it.
    with sklearn.config_context(assume_finite=True):
        for problem, signs in enumerate(targets.T):
            machine.fit(block, signs, shares)
            weights[machine.support_, problem] = machine.dual_coef_[0]
            intercepts[problem] = machine.intercept_[0]
            converged &= machine.fit_status_ == 0
    return Solution(weights, intercepts, converged)


def _factor(block: Array, c: float, shares: Array | None) -> Array:
    """The upper Cholesky factor of the block plus the penalty."""
    from scipy.linalg import LinAlgError, cholesky

    shifted = block.copy()
    shifted.flat[:: len(block) + 1] += 1 / c / (1 if shares is None else shares)
    try:
        return cholesky(shifted.T, overwrite_a=True, check_finite=False)
    except LinAlgError as error:
        raise StretchnetError(
            f"Ridge is singular to rounding at C = {c:g}. Take that out of `c_grid`."
        ) from error


def solve_ridge(
    block: Array, targets: Array, c: float, max_steps: int, shares: Array | None = None
) -> Solution:
    """Least squares on the centred targets, with penalty 1 / C. It is direct: no steps to bound."""
    from scipy.linalg import cho_solve

    factor, means = _factor(block, c, shares), np.average(targets, axis=0, weights=shares)
    return Solution(cho_solve((factor, False), targets - means, check_finite=False), means, True)


def left_out_decisions(block: Array, targets: Array, c: float, shares: Array | None) -> Array:
    """Each image's decision values by the ridge of all the others, with the same intercepts."""
    from scipy.linalg.lapack import dtrtri

    inverse, _ = dtrtri(_factor(block, c, shares), overwrite_c=True)
    weights = inverse @ (inverse.T @ (targets - np.average(targets, axis=0, weights=shares)))
    return targets - weights / np.einsum("ij,ij->i", inverse, inverse)[:, None]


SOLVERS: dict[str, Callable[[Array, Array, float, int, Array | None], Solution]] = {
    "svm": solve_svm,
    "ridge": solve_ridge,
}
