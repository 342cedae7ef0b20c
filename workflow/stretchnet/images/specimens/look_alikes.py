"""Finds the images that are likely to be shots of one specimen, from the distances among them.

Each function gives rows of two images. Labels say only what distance is usual between strangers,
since the images of one class are alike too. A pair may have two labels.
"""

import numpy as np

from stretchnet.common import Array
from stretchnet.datasets.grouping import NO_PAIRS, closest_first, components
from stretchnet.kernels.tiles import spans

STRANGER_RANK = 20
# These are shares of the distance to a stranger.
STRICT_SHARE = 0.5
LOOSE_SHARE = 0.68
LEAST_CROWD = 5
CROWD_STEP = 0.4  # The longest step in a crowd's chain. Unrelated photographs lie 0.6 to 0.9 apart.
CROWD_SHARE = 0.6  # The most that this step may be, of the distance to any other image.
ROUNDING = 1e-3


def _stranger_distances(distances: Array, labels: Array, groups: Array) -> Array:
    """Return each image's distance to one of its class and of another group, or else 0.

    That one is some way down the list of the nearest, and at most halfway.
    """
    usual = np.zeros(len(labels), np.float32)
    for label in np.unique(labels):
        members = np.flatnonzero(labels == label)
        for rows in (members[span] for span in spans(len(members))):
            strangers = groups[rows, None] != groups[members]
            apart = np.where(strangers, distances[np.ix_(rows, members)], np.float32("inf"))
            counts = strangers.sum(axis=1)
            ranked = np.sort(apart)[np.arange(len(rows)), np.minimum(counts // 2, STRANGER_RANK)]
            usual[rows] = np.where(counts > 0, ranked, 0)
    return usual


def _close_pairs(distances: Array, labels: Array, groups: Array, share: float) -> Array:
    """Return the pairs across groups that are less than that `share` as far apart as strangers."""
    limits = share * _stranger_distances(distances, labels, groups)
    pairs = [NO_PAIRS]
    for rows in spans(len(labels)):
        close = distances[rows].clip(ROUNDING) < np.minimum(limits[rows, None], limits)
        pairs.append(np.argwhere(close & (groups[rows, None] < groups)) + np.array([rows.start, 0]))
    return np.concatenate(pairs)


def _crowds(distances: Array, labels: Array, label: int) -> Array:
    """Return chains through a class's specimens of many shots, which have no strangers nearby.

    A crowd is a set that short steps join, and that lies well apart from all other images.
    """
    from scipy.cluster.hierarchy import linkage
    from scipy.spatial.distance import squareform

    members = np.flatnonzero(labels == label)
    others = np.flatnonzero(labels != label)
    if len(members) < LEAST_CROWD:
        return NO_PAIRS
    tree = linkage(squareform(distances[np.ix_(members, members)], checks=False), "single")
    # The first entries are the images, and each further one is a set that the tree has joined.
    sets = {number: [member] for number, member in enumerate(members)}
    to_other_classes = [float(distances[member, others].min(initial=1)) for member in members]
    next_steps = {int(part): step for *parts, step, _ in tree for part in parts}
    pairs = [NO_PAIRS]
    for number, (one, other, step, size) in enumerate(tree[tree[:, 2] < CROWD_STEP], len(members)):
        sets[number] = sets.pop(int(one)) + sets.pop(int(other))
        to_other_classes.append(min(to_other_classes[int(one)], to_other_classes[int(other)]))
        outside = min(to_other_classes[number], next_steps.get(number, np.inf))
        if size >= LEAST_CROWD and max(step, ROUNDING) < CROWD_SHARE * outside:
            pairs.append(np.column_stack([sets[number][:-1], sets[number][1:]]))
    return np.concatenate(pairs)


def find_look_alikes(distances: Array, labels: Array) -> Array:
    """From distances of (images, images), return look-alikes as (pairs, 2), the closest first."""
    images = np.arange(len(labels))
    found = [_crowds(distances, labels, label) for label in np.unique(labels)]
    found.append(_close_pairs(distances, labels, images, STRICT_SHARE))
    groups = components(np.concatenate(found), len(labels))
    # Where most images have a look-alike, a missed pair is likelier than a false one.
    if np.mean(np.bincount(groups)[groups] > 1) > 0.5:
        found.append(_close_pairs(distances, labels, groups, LOOSE_SHARE))
    pairs = np.concatenate(found)
    return closest_first(pairs, distances[pairs[:, 0], pairs[:, 1]])
