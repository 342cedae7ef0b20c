"""The arc-cosine kernel, as scikit-learn takes a kernel."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics.pairwise import check_pairwise_arrays

from stretchnet.common import Array
from stretchnet.kernels.matrices import ExactKernel


def arc_cosine_kernel(X: ArrayLike, Y: ArrayLike | None = None) -> Array:
    """Return the inner products of rows after an infinitely wide random ReLU layer.

    For rows x and y at an angle t, that is |x||y|(sin t + (pi - t) cos t) / 2pi. Returns an array
    of (len(X), len(Y)), where Y is X by default. It can be given to `SVC(kernel=...)`.
    """
    left, right = check_pairwise_arrays(X, Y, accept_sparse=False)
    rows = np.arange(len(left))
    columns = len(left) + np.arange(len(right))
    return ExactKernel(np.vstack([left, right])).between(rows, columns)
