"""Splits of a user's own images: stratified by class, with each group on one side."""

from itertools import chain

import numpy as np

from stretchnet.common import Array, StretchnetError
from stretchnet.datasets.splits import Protocol, Split
from stretchnet.seeds import stream

VALIDATION_PARTS = 5
ATTEMPTS = 20


def _members(groups: Array) -> list[Array]:
    order = np.argsort(groups, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(groups[order])) + 1)


def deal(labels: Array, groups: Array, parts: int, rng: np.random.Generator) -> Array:
    """Return each image's part. Groups go, roughly largest first, where their class is rarest."""
    members = _members(groups)
    totals = np.bincount(labels)
    loads = np.zeros((parts, len(totals)))
    dealt = np.empty(len(labels), int)
    sizes = np.zeros(parts)
    for number in np.argsort([-len(rows) * rng.uniform(1, 2) for rows in members]):
        classes = labels[members[number]]
        part = np.lexsort((sizes, (loads[:, classes] / totals[classes] ** 2).sum(axis=1)))[0]
        np.add.at(loads[part], classes, 1)
        sizes[part] += len(classes)
        dealt[members[number]] = part
    return rng.permutation(parts)[dealt]


def hold_out(
    labels: Array, groups: Array, rng: np.random.Generator, parts: int = VALIDATION_PARTS
) -> Array:
    """Return a mask of (images,) for about one part, in whole groups, that spares every class."""
    members = _members(groups)
    left = np.bincount(labels)
    dealt = deal(labels, groups, min(parts, len(members)), rng)
    held = np.zeros(len(labels), bool)
    wanted = [rows for rows in members if dealt[rows[0]] == 0]
    for place, rows in enumerate(chain(wanted, members)):
        if place >= len(wanted) and held.any():
            break
        after = left - np.bincount(labels[rows], minlength=len(left))
        if after[labels[rows]].all():
            held[rows] = True
            left = after
    if not held.any():
        raise StretchnetError("No group can be held out to choose C: each has a class to itself.")
    return held


def _test_part(labels: Array, groups: Array, parts: int, seed: int, draw: int) -> Array:
    """Draws take the parts of one dealing in turn, then those of the next."""
    parts = min(parts, len(np.unique(groups)))
    rng = stream("parts", seed, draw // parts)
    for _ in range(ATTEMPTS):
        dealt = deal(labels, groups, parts, rng)
        if all(len(np.unique(dealt[labels == label])) > 1 for label in np.unique(labels)):
            return dealt == draw % parts
    raise StretchnetError("The groups cannot be split so that every class is always trained on.")


def _at_most(count: int | None, chosen: Array, labels: Array, rng: np.random.Generator) -> Array:
    kept = (
        rng.permutation(np.flatnonzero(chosen & (labels == k)))[:count] for k in np.unique(labels)
    )
    return np.sort(np.concatenate(list(kept)))


def dealt_split(
    labels: Array,
    is_test: Array,
    groups: Array,
    protocol: Protocol,
    seed: int,
    draw: int,
    left_out: Array | None = None,
) -> Split:
    """Return one draw's split. Each array is (images,), and those `left_out` do not train."""
    if protocol.test_parts and not is_test.any():
        is_test = _test_part(labels, groups, protocol.test_parts, seed, draw)
    rng = stream("capped", seed, draw)
    usable = ~is_test if left_out is None else ~is_test & ~left_out
    train = _at_most(protocol.train_per_class, usable, labels, rng)
    parts = VALIDATION_PARTS
    if protocol.validation_per_class:
        parts = max(2, round(len(train) / (labels.max() + 1) / protocol.validation_per_class))
    held_out = hold_out(labels[train], groups[train], stream("dealt", seed, draw), parts)
    test = _at_most(protocol.test_per_class, is_test, labels, rng)
    return Split(train, labels[train], held_out, test, labels[test], groups[train])


def smaller_sets(labels: Array, groups: Array, share: int, rng: np.random.Generator) -> list[Array]:
    """Return two masks, each of about one image in `share`, in whole groups of every class."""
    dealt = deal(labels, groups, share, rng)
    masks = []
    for part in 0, 1:
        kept = dealt == part
        for label in np.setdiff1d(labels, labels[kept]):
            kept |= groups == rng.choice(groups[labels == label])
        masks.append(kept)
    return masks
