"""Chooses an average of kernels, by leaving out each group of training images in turn."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple, Self

import numpy as np

from stretchnet.backends.current import backend, to_host
from stretchnet.classifiers.kernel import Problem
from stretchnet.common import Array, StretchnetError
from stretchnet.data.dealing import hold_out
from stretchnet.kernels.arccos import arc_cosine
from stretchnet.kernels.matrices import Kernel, StoredKernel
from stretchnet.model.describing import Described
from stretchnet.model.parts import HISTOGRAM, NETWORK, PRETRAINED
from stretchnet.seeds import stream

HISTOGRAM_SHARES = 0, 0.25, 0.5, 0.8
PRETRAINED_SHARES = 0, 0.5, 0.8
WORDS = {
    NETWORK: "shapes and textures",
    HISTOGRAM: "colours and tones",
    PRETRAINED: "the pretrained network's features",
}
SYMMETRY_WORDS = {
    "none": "",
    "mirror": ", with mirror images counted as the same",
    "turns": ", with mirror images and quarter turns counted as the same",
}


class Choice(NamedTuple):
    shares: dict[str, float]  # Of each kind of features in the average. They sum to 1.
    symmetry: str = "none"  # The network's.
    c: float = 10.0

    def words(self) -> str:
        phrases = WORDS | {NETWORK: WORDS[NETWORK] + SYMMETRY_WORDS[self.symmetry]}
        if len(self.shares) == 1:
            return phrases[next(iter(self.shares))]
        return "; ".join(f"{share:.0%} {phrases[kind]}" for kind, share in self.shares.items())


@dataclass(frozen=True)
class Examples:
    """Training images. `rows` are their numbers, and each other array has an entry for each."""

    rows: Array
    labels: Array
    groups: Array
    held_out: Array  # For the classifiers and networks that choose C on a validation set.
    weights: Array

    def __getitem__(self, places: Array) -> Self:
        return type(self)(*(column[places] for column in vars(self).values()))

    @classmethod
    def of_all(cls, labels: Array, groups: Array, weights: Array, seed: int) -> Self:
        """Every image, of which some are held out unless each group has a class to itself."""
        try:
            held_out = hold_out(labels, groups, stream("dealt", seed, 0))
        except StretchnetError:
            held_out = np.zeros(len(labels), bool)
        return cls(np.arange(len(labels)), labels, groups, held_out, weights)

    @property
    def mix(self) -> Array:
        """Each class's share of the images."""
        return np.bincount(self.labels, self.weights) / self.weights.sum()

    def at_most(self, count: int, rng: np.random.Generator) -> Self:
        """A sample in which each class keeps its share, and has at least one image."""
        turns = np.empty(len(self.rows))
        for label, size in enumerate(np.bincount(self.labels)):
            turns[self.labels == label] = rng.permutation(size) / size
        return self[np.sort(np.argsort(turns, kind="stable")[:count])]

    def problem(self, kernel: Kernel, members: Array | None = None) -> Problem:
        """Each class against the rest, with all classes weighing the same.

        `members` are the images' places in the kernel, if they are not their `rows`.
        """
        members = self.rows if members is None else members
        totals = np.bincount(self.labels, self.weights)
        scale = float(np.average(kernel.diagonal(members), weights=self.weights)) or 1.0
        targets = np.where(self.labels[:, None] == np.arange(len(totals)), 1.0, -1.0)
        shares = self.weights * totals.mean() / totals[self.labels]
        return Problem(kernel, members, scale, targets, shares)


def averaged_kernel(terms: Iterator[tuple[float, Array]]) -> Kernel:
    """The arc-cosine step, on the sum of inner products that are each given with their share."""
    products = sum((np.float32(share) * term for share, term in terms), np.zeros((), np.float32))
    return StoredKernel(arc_cosine(products, products.diagonal(), products.diagonal()))


def left_out_decisions(problem: Problem, groups: Array, c: float) -> Array:
    """Each image's decision values by the ridge of all other groups, with the same intercepts."""
    assert problem.shares is not None
    matrix, targets = problem.block(), problem.targets
    matrix.flat[:: len(matrix) + 1] += 1 / c / problem.shares
    _, group, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    joined = np.flatnonzero(sizes[group] > 1)
    centred = targets - np.average(targets, axis=0, weights=problem.shares)
    units = np.arange(len(matrix))[:, None] == joined
    solved, diagonal = map(
        to_host, backend().solve_with_diagonal(matrix, np.hstack([centred, units]))
    )
    weights, inverse = np.hsplit(solved, [targets.shape[1]])
    errors = weights / diagonal[:, None]
    for number in np.flatnonzero(sizes > 1):
        columns = np.flatnonzero(group[joined] == number)
        members = joined[columns]
        errors[members] = np.linalg.solve(inverse[np.ix_(members, columns)], weights[members])
    return targets - errors


def candidates(described: Described) -> Iterator[Choice]:
    """The plainest come first, and win a tie."""
    pretrained = PRETRAINED_SHARES if PRETRAINED in described.others else (0,)
    for given, toned, symmetry in product(pretrained, HISTOGRAM_SHARES, described.networks):
        shares = {NETWORK: (1 - given) * (1 - toned), HISTOGRAM: (1 - given) * toned}
        shares[PRETRAINED] = given
        yield Choice({kind: round(share, 4) for kind, share in shares.items() if share}, symmetry)


class Trials:
    """Leave-one-out on some training images, for any average of their kernels."""

    def __init__(self, described: Described, examples: Examples) -> None:
        self.described, self.examples = described, examples
        everything = described.networks | described.others
        self.products = {name: made.products(examples.rows) for name, made in everything.items()}

    def _problem(self, choice: Choice) -> Problem:
        products = self.products | {NETWORK: self.products[choice.symmetry]}
        kernel = averaged_kernel((share, products[kind]) for kind, share in choice.shares.items())
        return self.examples.problem(kernel, np.arange(len(self.examples.rows)))

    def error(self, choice: Choice) -> float:
        """The squared error, which tells close candidates apart better than a count of mistakes."""
        problem = self._problem(choice)
        decisions = left_out_decisions(problem, self.examples.groups, choice.c)
        errors = np.sum((decisions - problem.targets) ** 2, axis=1)
        return float(np.average(errors, weights=problem.shares))

    def best(self, grid: Sequence[float]) -> Choice:
        """The average is chosen at the middle C of the rising `grid`, and then C is."""
        middle = grid[len(grid) // 2]
        choice = min((c._replace(c=middle) for c in candidates(self.described)), key=self.error)
        return min((choice._replace(c=c) for c in grid), key=self.error)
