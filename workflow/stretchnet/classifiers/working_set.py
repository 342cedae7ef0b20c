"""A large two-class SVM, solved from only those rows of its kernel that turn out to matter.

libsvm solves the problem on a few images. Those that break its margin join them, until none does.
The optimality conditions then hold for all images, so the solution is that of the whole problem.
"""

from collections.abc import Sequence

import numpy as np

from stretchnet.classifiers.solvers import Solution, solve_svm
from stretchnet.common import Array
from stretchnet.kernels.matrices import Kernel
from stretchnet.kernels.tiles import spans

WORTHWHILE = 3000  # With fewer images, the whole block costs less than the rounds.
SMALLEST_BATCH = 256
TOLERANCE = 1e-3  # libsvm's own.


class _WorkingSet:
    """Some of the `members`, with their rows of the kernel divided by `scale`. It only grows."""

    def __init__(self, kernel: Kernel, members: Array, scale: float) -> None:
        self.columns, self.members, self.scale = kernel.against(members), members, scale
        self.chosen = np.zeros(0, np.intp)
        self.rows = np.empty((len(members),) * 2, np.float32)  # Unused pages take no memory.

    def add(self, places: Array) -> None:
        for span in spans(len(places)):
            found = self.columns(self.members[places[span]])
            np.divide(found, self.scale, out=self.rows[len(self.chosen) :][span])
        self.chosen = np.concatenate([self.chosen, places])

    def block(self) -> Array:
        out = np.empty((len(self.chosen),) * 2)
        for span in spans(len(out)):
            out[span] = self.rows[span].take(self.chosen, axis=1)
        return out

    def sums(self, weights: Array) -> Array:
        return weights.astype(np.float32) @ self.rows[: len(weights)]


def solve_by_working_set(
    kernel: Kernel,
    members: Array,
    scale: float,
    signs: Array,
    grid: Sequence[float],
    max_steps: int,
    shares: Array | None = None,
) -> list[Solution]:
    """As `solve_svm` on `kernel.among(members) / scale`, for each C in `grid`."""
    working, solutions = _WorkingSet(kernel, members, scale), []
    for side in np.flatnonzero(signs > 0), np.flatnonzero(signs < 0):
        working.add(side[:: max(2 * len(side) // SMALLEST_BATCH, 1)])
    for c in grid:
        while True:
            chosen = working.chosen
            own = None if shares is None else shares[chosen]
            part = solve_svm(working.block(), signs[chosen, None], c, max_steps, own)
            margins = signs * (working.sums(part.weights[:, 0]) + part.intercepts[0])
            margins[chosen] = np.inf
            broken = np.count_nonzero(margins < 1 - TOLERANCE)
            if not broken:
                break
            # The last few bring some near neighbours along, which would else take a round each.
            count = min(broken + SMALLEST_BATCH // 8, max(SMALLEST_BATCH, len(chosen) // 3))
            working.add(np.argsort(margins, kind="stable")[: min(count, len(signs) - len(chosen))])
        weights = np.zeros((len(members), 1))
        weights[chosen] = part.weights
        solutions.append(part._replace(weights=weights))
    return solutions
