"""The support vector machine, by libsvm.

A large two-class problem is solved from only those rows of its kernel that turn out to matter.
libsvm solves it on a few images. Those that break its margin join them, until none does. The
optimality conditions then hold for all images, so the solution is that of the whole problem.
"""

import warnings
from collections.abc import Sequence
from typing import Literal

import numpy as np

from stretchnet.classifiers.base import MAX_STEPS, Steps
from stretchnet.classifiers.kernel import KernelClassifier, Problem
from stretchnet.classifiers.machines import Solution
from stretchnet.common import Array
from stretchnet.costs import ENTRY_SECONDS, Cost, KernelCost
from stretchnet.kernels.tiles import spans

WORTHWHILE = 3000  # With fewer images, the whole block costs less than the rounds.
SMALLEST_BATCH = 256
TOLERANCE = 1e-3  # libsvm's own.


class _WorkingSet:
    """Some of a problem's members, with their rows of its block. It only grows."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.columns = problem.kernel.against(problem.members)
        self.chosen = np.zeros(0, np.intp)
        # Unused pages take no memory.
        self.rows = np.empty((len(problem.members),) * 2, np.float32)

    def add(self, places: Array) -> None:
        for span in spans(len(places)):
            values = self.columns(self.problem.members[places[span]])
            np.divide(values, self.problem.scale, out=self.rows[len(self.chosen) :][span])
        self.chosen = np.concatenate([self.chosen, places])

    def block(self) -> Array:
        out = np.empty((len(self.chosen),) * 2)
        for span in spans(len(out)):
            out[span] = self.rows[span].take(self.chosen, axis=1)
        return out

    def sums(self, weights: Array) -> Array:
        return weights.astype(np.float32) @ self.rows[: len(weights)]


class Svm(KernelClassifier):
    """A soft-margin support vector machine on a kernel."""

    method: Literal["svm"] = "svm"
    max_steps: Steps = MAX_STEPS
    """The steps after which the solver stops, and reports that it did not converge."""

    def solve(self, block: Array, targets: Array, c: float, shares: Array | None) -> Solution:
        import sklearn  # It is slow to import, and prediction does not need it.
        from sklearn.svm import SVC

        weights = np.zeros(targets.shape)
        intercepts = np.zeros(targets.shape[1])
        converged = True
        machine = SVC(C=c, kernel="precomputed", max_iter=self.max_steps)
        # The solution says so instead. `catch_warnings` is not safe among threads.
        warnings.filterwarnings("ignore", rf"Solver terminated early \(max_iter={self.max_steps}\)")
        # Checking the block for NaN again for each problem would take longer than solving it.
        with sklearn.config_context(assume_finite=True):
            for problem, signs in enumerate(targets.T):
                machine.fit(block, signs, shares)
                weights[machine.support_, problem] = machine.dual_coef_[0]
                intercepts[problem] = machine.intercept_[0]
                converged &= machine.fit_status_ == 0
        return Solution(weights, intercepts, converged)

    def solve_grid(self, problem: Problem, grid: Sequence[float]) -> list[Solution]:
        if problem.targets.shape[1] == 1 and len(problem.members) >= WORTHWHILE:
            return self.solve_by_working_set(problem, grid)
        return super().solve_grid(problem, grid)

    def solve_by_working_set(self, problem: Problem, grid: Sequence[float]) -> list[Solution]:
        """Solve one two-class problem for each C, adding images until none breaks the margin."""
        working = _WorkingSet(problem)
        signs = problem.targets[:, 0]
        solutions = []
        for side in np.flatnonzero(signs > 0), np.flatnonzero(signs < 0):
            working.add(side[:: max(2 * len(side) // SMALLEST_BATCH, 1)])
        for c in grid:
            while True:
                chosen = working.chosen
                shares = None if problem.shares is None else problem.shares[chosen]
                part = self.solve(working.block(), signs[chosen, None], c, shares)
                margins = signs * (working.sums(part.weights[:, 0]) + part.intercepts[0])
                margins[chosen] = np.inf
                broken = np.count_nonzero(margins < 1 - TOLERANCE)
                if not broken:
                    break
                # The last few bring some near neighbours along, which would else take a round each.
                count = min(broken + SMALLEST_BATCH // 8, max(SMALLEST_BATCH, len(chosen) // 3))
                count = min(count, len(signs) - len(chosen))
                working.add(np.argsort(margins, kind="stable")[:count])
            weights = np.zeros((len(signs), 1))
            weights[chosen] = part.weights
            solutions.append(part._replace(weights=weights))
        return solutions

    def block_cost(self, side: float, problems: int, count: int, reading: KernelCost) -> Cost:
        solving = count * problems * (1e-3 + side**2 * ENTRY_SECONDS / 8)
        block = 8 * side**2
        cache = min(block, 200e6)  # libsvm's.
        if problems > 1 or side < WORTHWHILE:
            return Cost(solving + side**2 / 2 * reading.entry_seconds, block + cache)
        # Working sets average a fifth of the images, and seldom pass half. Such pairs of classes
        # are long work that cannot be dealt into jobs.
        seconds = solving + side**2 / 5 * reading.entry_seconds
        return Cost(seconds, block / 2 + cache, threads=reading.threads)
