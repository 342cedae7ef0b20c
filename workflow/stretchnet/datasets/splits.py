"""Seeded training, validation and test sets."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from stretchnet.common import Array, Json, StretchnetError
from stretchnet.files import load_bundle
from stretchnet.seeds import stream
from stretchnet.settings import Count, Settings, Whole


class Protocol(Settings):
    """How each draw divides the images."""

    train_per_class: Count | None = None
    """The training images of a class. By default, all."""
    validation_per_class: Count | None = None
    """Those of them that are held out to choose C, in whole groups such as NORB's toys. A `source`
    needs it. For your own images it is an average, and by default a fifth."""
    test_per_class: Count | None = None
    """The most test images of a class. By default, all."""
    include: tuple[str, ...] = ()
    """The only classes to keep. By default, all."""
    exclude: tuple[str, ...] = ()
    """Classes to leave out."""
    test_parts: Whole = 5
    """Your own images are dealt into this many parts, unless they have a test set, and each draw
    tests on the next part. With 0, nothing is tested."""

    def keeps(self, name: str) -> bool:
        """Tell whether the class of that name takes part."""
        return name not in self.exclude and (name in self.include or not self.include)


@dataclass(frozen=True)
class Split:
    """Positions in the image store, with their labels. `held_out` marks validation in `train`."""

    train: Array
    train_labels: Array
    held_out: Array
    test: Array
    test_labels: Array
    train_groups: Array | None = None  # Only a user's own images have them.

    @property
    def test_rows(self) -> Array:
        """Where the test images stand in a kernel, which lists the training images first."""
        return len(self.train) + np.arange(len(self.test))

    @property
    def seen(self) -> Array:
        """The training images that are not held out. Filters are learned from these alone."""
        return self.train[~self.held_out]

    def sizes(self) -> dict[str, int]:
        """Count the classes, and the images for training, validation and testing."""
        return {
            "classes": len(np.unique(self.train_labels)),
            "train": len(self.train),
            "validation": int(self.held_out.sum()),
            "test": len(self.test),
        }

    def arrays(self) -> dict[str, Array]:
        """Return the arrays that it has, by the names of their fields."""
        return {name: array for name, array in vars(self).items() if array is not None}


def load_split(path: Path, tested: bool = True) -> tuple[Json, Split]:
    """Read a split and its description. Unless `tested`, as for a search, it has no test images."""
    meta, arrays = load_bundle(path)
    split = Split(**arrays)
    if not tested:
        split = replace(split, test=split.test[:0], test_labels=split.test_labels[:0])
    return meta, split


def kept_classes(classes: Sequence[str], protocol: Protocol) -> list[str]:
    """Return the classes that take part. Refuse an unknown `include`, and fewer than two."""
    unknown = [name for name in protocol.include if name not in classes and protocol.keeps(name)]
    if unknown:
        raise StretchnetError(
            f"split.include names {', '.join(unknown)}, but the classes are {', '.join(classes)}."
        )
    kept = list(filter(protocol.keeps, classes))
    if len(kept) < 2:
        raise StretchnetError(f"At least two classes are needed, but there is only {kept}.")
    return kept


def _hold_out(train: Array, count: int, groups: Array | None) -> Array:
    """Return the first `count` images or, with groups, the first whole groups that reach that."""
    if groups is None:
        return train[:count]
    objects = groups[train]
    chosen = np.zeros(len(train), bool)
    while chosen.sum() < count and not chosen.all():
        chosen |= objects == objects[~chosen][0]
    return train[chosen]


def draw_split(
    labels: Array,
    is_test: Array,
    classes: Sequence[str],
    protocol: Protocol,
    seed: int,
    draw: int,
    groups: Array | None = None,
) -> Split:
    """Split each class alone. Without an official test set, test on what training leaves.

    A smaller `train_per_class` gives a subset of a larger one.
    """
    kept = [classes.index(name) for name in kept_classes(classes, protocol)]
    parts = []
    problems = []
    for label in kept:
        pool = stream("train", seed, draw, label).permutation(
            np.flatnonzero((labels == label) & ~is_test)
        )
        train = pool[: protocol.train_per_class]
        held_out = _hold_out(train, protocol.validation_per_class or 0, groups)
        test = np.flatnonzero((labels == label) & is_test) if is_test.any() else pool[len(train) :]
        test = stream("test", seed, draw, label).permutation(test)[: protocol.test_per_class]
        needed = max(protocol.train_per_class or 0, len(held_out) + 1) + (not is_test.any())
        if len(pool) < needed:
            problems.append(f"class {classes[label]!r} has {len(pool)} images and needs {needed}")
        parts.append((train, held_out, test))
    if problems:
        raise StretchnetError("Too few images for this split: " + "; ".join(problems) + ".")
    train, held_out, test = (np.sort(np.concatenate(part)) for part in zip(*parts, strict=True))
    return Split(
        train=train,
        train_labels=np.searchsorted(kept, labels[train]),
        held_out=np.isin(train, held_out),
        test=test,
        test_labels=np.searchsorted(kept, labels[test]),
    )


def fold_rows(
    split: Split, official: Array | None, count: int, rng: np.random.Generator
) -> list[Array]:
    """Return the training rows of `count` folds: the `official` ones, or else random fifths."""
    if official is None:
        strata = 2 * split.train_labels + split.held_out
        parts = [np.flatnonzero(strata == stratum) for stratum in np.unique(strata)]
        folds = []
        for _ in range(count):
            fifths = [rng.permutation(rows)[: math.ceil(len(rows) / 5)] for rows in parts]
            folds.append(np.sort(np.concatenate(fifths)))
        return folds
    if count > len(official):
        raise StretchnetError(f"`folds` is {count}, but the data set has only {len(official)}.")
    folds = [np.flatnonzero(np.isin(split.train, fold)) for fold in official[:count]]
    if any(len(rows) < official.shape[1] for rows in folds):
        raise StretchnetError("The official folds need all training images: set `folds` to 0.")
    return folds
