"""Multiclass kernel machines: one class against the rest, or one against one."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Literal

import numpy as np

from stretchnet.classifiers.solvers import SOLVERS, Solution, left_out_decisions
from stretchnet.classifiers.working_set import WORTHWHILE, solve_by_working_set
from stretchnet.common import Array
from stretchnet.kernels.matrices import Kernel
from stretchnet.kernels.tiles import spans
from stretchnet.parallel import each
from stretchnet.progress import progress


@dataclass(frozen=True)
class Classifier:
    """As `workflow/schemas/config.yaml` describes it."""

    method: Literal["svm", "ridge", "logistic", "linear_svm"]
    scheme: Literal["one_vs_rest", "one_vs_one"]
    c_grid: Sequence[float]
    max_steps: int
    balanced: bool = False
    leave_one_out: bool = False


@dataclass
class Machine:
    """A fitted classifier. Row i of `weights` belongs to training image i.

    One against the rest: column j is the problem of class j, and `intercepts` is a vector.
    One against one: column j is the problem of image i's own class against class j, signed in
    favour of its own, and `intercepts[a, b]` is that of a against b.
    """

    weights: Array
    intercepts: Array
    converged: bool = True

    def predict(self, kernel: Kernel, labels: Array, rows: Array) -> Array:
        """The classes of the kernel's `rows`, given the training images' `labels`."""
        decide = self._best_class if self.intercepts.ndim == 1 else self._vote
        found = each(lambda span: decide(kernel, labels, rows[span]), spans(len(rows)))
        return np.concatenate(list(found))

    def _sums(self, kernel: Kernel, rows: Array, among: Array) -> Array:
        support = np.flatnonzero(among & self.weights.any(axis=1))
        return kernel.between(rows, support) @ self.weights[support]

    def decisions(self, kernel: Kernel, rows: Array) -> Array:
        """One against the rest: each class's score."""
        everything = np.ones(len(self.weights), bool)
        sums = [self._sums(kernel, rows[span], everything) for span in spans(len(rows))]
        return np.concatenate(sums) + self.intercepts

    def _best_class(self, kernel: Kernel, labels: Array, rows: Array) -> Array:
        return self.decisions(kernel, rows).argmax(axis=1)

    def _vote(self, kernel: Kernel, labels: Array, rows: Array) -> Array:
        classes = range(len(self.intercepts))
        sums = np.stack([self._sums(kernel, rows, labels == label) for label in classes], axis=1)
        margins = sums - sums.transpose(0, 2, 1) + self.intercepts
        votes = (margins > 0).sum(axis=2)
        leading = votes == votes.max(axis=1, keepdims=True)
        return np.where(leading, margins.sum(axis=2), -np.inf).argmax(axis=1)


def _problem(labels: Array, positive: Sequence[int], balanced: bool) -> tuple[Array, Array | None]:
    """The targets, with a column for each `positive` class, and each image's share of the loss."""
    inverse = 1 / np.bincount(labels)[labels]
    targets = np.where(labels[:, None] == np.array(positive), 1.0, -1.0)
    return targets, inverse / inverse.mean() if balanced else None


def predict_left_out(
    kernel: Kernel, labels: Array, rows: Array, classifier: Classifier, grid: Sequence[float]
) -> list[Array]:
    """For each C, the class that ridge gives each of the `rows` when it is fitted on the others."""
    targets, shares = _problem(labels[rows], range(labels.max() + 1), classifier.balanced)
    block = kernel.among(rows)
    block /= block.diagonal().mean() or 1
    return [left_out_decisions(block, targets, c, shares).argmax(axis=1) for c in grid]


def fit_machines(
    kernel: Kernel, labels: Array, rows: Array, classifier: Classifier, grid: Sequence[float]
) -> list[Machine]:
    """A machine for each C in `grid`, fitted on the training images `rows`.

    C refers to the kernel scaled to a mean diagonal of 1, so the kernel's own scale is of no
    account. One against one holds one pair's block on each thread, and uses it for every C.
    """
    classes = int(labels.max()) + 1
    scale = float(kernel.diagonal(rows).mean(dtype=np.float64)) or 1.0
    solve = SOLVERS[classifier.method]

    def solutions(members: Array, positive: Sequence[int]) -> list[Solution]:
        targets, shares = _problem(labels[members], positive, classifier.balanced)
        if classifier.method == "svm" and len(positive) == 1 and len(members) >= WORTHWHILE:
            steps = classifier.max_steps
            return solve_by_working_set(kernel, members, scale, targets[:, 0], grid, steps, shares)
        block = kernel.among(members)
        block /= scale
        return [solve(block, targets, c, classifier.max_steps, shares) for c in grid]

    if classifier.scheme == "one_vs_rest":
        machines = []
        for weights, intercepts, converged in solutions(rows, range(classes)):
            machines.append(Machine(np.zeros((len(labels), classes)), intercepts, converged))
            machines[-1].weights[rows] = weights / scale
        return machines

    machines = [Machine(np.zeros((len(labels), classes)), np.zeros((classes,) * 2)) for _ in grid]
    members = [rows[labels[rows] == label] for label in range(classes)]
    pairs = list(combinations(range(classes), 2))
    found = each(
        lambda pair: solutions(np.concatenate([members[c] for c in pair]), pair[:1]), pairs
    )
    for (a, b), fitted in zip(progress("class pairs", pairs), found, strict=True):
        first, second = members[a], members[b]
        for machine, (weights, (intercept,), converged) in zip(machines, fitted, strict=True):
            machine.weights[first, b] = weights[: len(first), 0] / scale
            machine.weights[second, a] = -weights[len(first) :, 0] / scale
            machine.intercepts[a, b], machine.intercepts[b, a] = intercept, -intercept
            machine.converged &= converged
    return machines
