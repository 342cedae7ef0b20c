"""Numbers the groups of images that must stay on one side of every split."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from stretchnet.common import Array

NO_PAIRS = np.empty((0, 2), int)


def closest_first(pairs: Array, distances: Array) -> Array:
    """Sort (pairs, 2) by their distances. Each is kept once, with its lower number first."""
    pairs = np.sort(pairs, axis=1)[np.argsort(distances, kind="stable")]
    return pairs[np.sort(np.unique(pairs, axis=0, return_index=True)[1])]


def components(pairs: Array, count: int) -> Array:
    """Return a number for each image, which it shares with all that a chain of pairs leads to.

    The numbers are in the order of first appearance.
    """
    from scipy.sparse import coo_array  # Slow, and every run imports this module.
    from scipy.sparse.csgraph import connected_components

    links = coo_array((np.ones(len(pairs)), tuple(pairs.T)), shape=(count, count))
    return connected_components(links, directed=False)[1].astype(int)


def namesakes(names: Sequence[Any] | Array) -> Array:
    """Pair each image with the first that has its name, as (pairs, 2). None and "" are no names."""
    first: dict[Any, int] = {}
    pairs = [
        (first[name], number)
        for number, name in enumerate(names)
        if name not in (None, "") and first.setdefault(name, number) != number
    ]
    return np.array(pairs, int).reshape(-1, 2)


def joined_groups(*namings: Sequence[Any] | Array) -> Array:
    """Return a number for each image, shared with those that have its name in any naming."""
    return components(np.concatenate(list(map(namesakes, namings))), len(namings[0]))


def groups_in_classes(labels: Array, groups: Array, classes: int) -> Array:
    """Return the number of groups that each class has images in, as (classes,)."""
    return np.bincount(np.unique([labels, groups], axis=1)[0], minlength=classes)
