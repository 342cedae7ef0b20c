"""Fitted classifiers, and how they predict."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from stretchnet.common import Array
from stretchnet.kernels.matrices import Kernel, LinearKernel
from stretchnet.kernels.tiles import spans
from stretchnet.parallel import each


class Solution(NamedTuple):
    """It solves two-class problems, whose decision values are block @ weights + intercepts."""

    weights: Array  # (images, problems)
    intercepts: Array
    converged: bool = True


@dataclass
class LinearMachine:
    """A fitted classifier whose scores are features @ weights + intercepts."""

    weights: Array  # (features, classes)
    intercepts: Array
    converged: bool = True

    def predict(self, kernel: LinearKernel, labels: Array, rows: Array) -> Array:
        """Return the class of each of the kernel's `rows`."""
        return (kernel.features[rows] @ self.weights + self.intercepts).argmax(axis=1)


@dataclass
class Machine:
    """A fitted classifier on a kernel, whose `weights` are (training images, classes).

    One against the rest: column j is the problem of class j, and `intercepts` is a vector.
    One against one: column j is the problem of image i's own class against class j, signed in
    favour of its own, and `intercepts[a, b]` is that of a against b.
    """

    weights: Array
    intercepts: Array
    converged: bool = True

    def predict(self, kernel: Kernel, labels: Array, rows: Array) -> Array:
        """Return the class of each of the kernel's `rows`, given the training `labels`."""
        decide = self._best_class if self.intercepts.ndim == 1 else self._vote
        classes = each(lambda span: decide(kernel, labels, rows[span]), spans(len(rows)))
        return np.concatenate(list(classes))

    def _sums(self, kernel: Kernel, rows: Array, among: Array) -> Array:
        support = np.flatnonzero(among & self.weights.any(axis=1))
        return kernel.weighted_sums(rows, support, self.weights[support])

    def decisions(self, kernel: Kernel, rows: Array) -> Array:
        """Return the (rows, classes) scores of a machine that sets one against the rest."""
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
