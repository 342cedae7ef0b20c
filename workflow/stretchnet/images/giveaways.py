"""Finds what tells a class from the others without a look at the pictures: how they were stored."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from stretchnet.common import Array
from stretchnet.images.image_set import Probe

LEAST_LEAD = 0.5  # Of the share of a class that a property finds, over that of the other images.
SIGNIFICANCE = 0.001
RANGES = 8
GIVEAWAY_ADVICE = (
    "A model may learn that in place of the class, and fail on images that were stored in another "
    "way. Unless it belongs to the class, take and save the images of all classes alike."
)


def _size(probe: Probe) -> str:
    return f"{probe.form.width}x{probe.form.height} pixels"


def _depth(probe: Probe) -> str:
    bits = int(probe.span.high[0]).bit_length() if probe.span.bounded else 0
    return f"{bits} bits" if bits else "float or signed values"


class Property(NamedTuple):
    """One aspect of how images are stored, and how to put it in words for an image."""

    name: str
    shown: Callable[[Probe], str]
    measured: Callable[[Probe], float] | None = None  # For one that has too many values to list.


# Of those that share a `shown`, the first that tells a class is reported.
PROPERTIES = (
    Property("file format", lambda probe: probe.form.format),
    Property("aspect ratio", _size, lambda probe: probe.form.width / probe.form.height),
    Property("resolution", _size, lambda probe: probe.form.width * probe.form.height),
    Property("size", _size),
    Property("compression", lambda probe: probe.form.compression),
    Property("bit depth", _depth),
    Property("colour", lambda probe: "grey" if probe.shape[2] == 1 else "colour"),
)


def _categories(aspect: Property, probes: Sequence[Probe]) -> Array:
    if aspect.measured is None:
        return np.unique(list(map(aspect.shown, probes)), return_inverse=True)[1]
    values = np.array(list(map(aspect.measured, probes)))
    limits = np.quantile(values, np.arange(1, RANGES) / RANGES)
    # A value that is a limit has a range to itself, since many files may share it.
    return limits.searchsorted(values, "left") + limits.searchsorted(values, "right")


def _told_classes(categories: Array, labels: Array) -> Iterator[int]:
    """Yield the classes that the categories tell apart, guessing each image from the others."""
    from scipy.stats import hypergeom

    totals = np.bincount(labels)
    counts = np.zeros((categories.max() + 1, len(totals)), np.float32)
    np.add.at(counts, (categories, labels), 1)
    for label in np.flatnonzero((totals > 1) & (totals < len(labels) - 1)):
        own = labels == label
        of_class = (counts[categories, label] - own) / (totals[label] - own)
        of_rest = counts.sum(axis=1)[categories] - counts[categories, label] - ~own
        guessed = of_class > of_rest / (len(labels) - totals[label] - ~own)
        if guessed[own].mean() - guessed[~own].mean() >= LEAST_LEAD:
            luck = hypergeom.sf(guessed[own].sum() - 1, len(labels), own.sum(), guessed.sum())
            if luck < SIGNIFICANCE / len(totals):
                yield int(label)


def _example(aspect: Property, probes: Sequence[Probe], own: Array) -> str:
    def commonest(chosen: Array) -> str:
        counts = Counter(aspect.shown(probes[number]) for number in np.flatnonzero(chosen).tolist())
        return counts.most_common(1)[0][0]

    inside = commonest(own)
    outside = commonest(~own)
    if aspect.name == "compression" or inside == outside:
        return ""
    return f" (typically {inside}, against {outside})"


def giveaways(
    probes: Sequence[Probe], labels: Array, groups: Array, classes: Sequence[str]
) -> list[str]:
    """Return a sentence for each property that tells a class. A group counts once in a class."""
    firsts = np.unique([labels, groups], axis=1, return_index=True)[1]
    probes = [probes[number] for number in firsts]
    labels = labels[firsts]
    sentences: dict[object, str] = {}
    for aspect in PROPERTIES:
        told = list(_told_classes(_categories(aspect, probes), labels))
        if told:
            example = _example(aspect, probes, labels == told[0])
            more = f", and does so for {len(told) - 1} more" if 1 < len(told) < len(classes) else ""
            sentences.setdefault(
                aspect.shown,
                f"The images' {aspect.name} alone tells the class {classes[told[0]]!r} from the "
                f"others{example}{more}.",
            )
    return list(sentences.values())
