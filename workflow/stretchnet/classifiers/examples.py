"""The training images of a kernel, as a classifier is told of them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from stretchnet.common import Array


@dataclass(frozen=True)
class Examples:
    """Each array but `rows` has an entry for each of a kernel's first images.

    Only the images `rows` take part, and nothing is read of the others.
    """

    rows: Array
    labels: Array
    held_out: Array  # Marks the images that validate C.
    groups: Array  # Images with one number are left out together.
    weights: Array  # An image of weight 2 counts as two copies of it.

    @classmethod
    def of(
        cls,
        labels: Array,
        held_out: Array,
        groups: Array | None = None,
        weights: Array | None = None,
    ) -> Self:
        """Take all the images. By default, each is a group of its own and has a weight of 1."""
        rows = np.arange(len(labels))
        groups = rows if groups is None else groups
        weights = np.ones(len(labels)) if weights is None else weights
        return cls(rows, labels, held_out, groups, weights)

    def only(self, rows: Array) -> Self:
        """Return the same examples, of which only those `rows` take part."""
        return replace(self, rows=rows)

    def packed(self) -> Self:
        """Return the examples for a kernel that has only the images `rows`, in their order."""
        rows = self.rows
        return self.of(
            self.labels[rows], self.held_out[rows], self.groups[rows], self.weights[rows]
        )

    def at_most(self, count: int, rng: np.random.Generator) -> Self:
        """Return a sample in which each class keeps its share, and has at least one image."""
        labels = self.labels[self.rows]
        turns = np.empty(len(labels))
        for label, size in enumerate(np.bincount(labels)):
            turns[labels == label] = rng.permutation(size) / size
        return self.only(self.rows[np.sort(np.argsort(turns, kind="stable")[:count])])

    @property
    def mix(self) -> Array:
        """This is each class's share of the images, as (classes,)."""
        totals = np.bincount(self.labels[self.rows], self.weights[self.rows])
        return totals / totals.sum()
