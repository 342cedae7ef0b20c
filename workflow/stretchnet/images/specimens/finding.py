"""From images to their specimens. The commands, the estimators and the workflow all come here."""

from collections.abc import Callable, Iterable
from dataclasses import fields
from functools import partial
from typing import NamedTuple

import numpy as np

from stretchnet.common import Array, Arrays, refuse_all
from stretchnet.datasets.grouping import NO_PAIRS, components, groups_in_classes, namesakes
from stretchnet.files import digest
from stretchnet.images.feature_cache import FeatureCache
from stretchnet.images.image_set import ImageSet
from stretchnet.images.specimens import signatures
from stretchnet.images.specimens.copies import TYPICAL_SIDES, copies_among, rings
from stretchnet.images.specimens.look_alikes import find_look_alikes
from stretchnet.images.survey import Survey
from stretchnet.parallel import each
from stretchnet.progress import silently
from stretchnet.seeds import stream

SAMPLED_IMAGES = 200  # That the signatures are learned from.
WAY_ON = (
    "Add images of further specimens. Or, if you know which images are different specimens, list "
    "them in a table with the columns path, label and group, with each specimen's name under group."
)


class Grouping(NamedTuple):
    """The images that must stay together in every split. Both arrays are (images,)."""

    groups: Array  # A number for each image.
    left_out: Array  # Marks the training images that show a specimen of a given test set.


def keep_together(pairs: Array, is_test: Array) -> Grouping:
    """Join the images along `pairs`. A given test set stays whole, and training gives way."""
    chains = components(pairs, len(is_test))
    return Grouping(chains, np.isin(chains, chains[is_test]) & ~is_test)


class _Signer:
    """Gives the signatures of a set's images. It learns from a sample of those `seen`."""

    def __init__(self, images: ImageSet, cache: FeatureCache, seen: Array) -> None:
        self._images = images
        self._sampled: dict[str, Array] = {}  # The sample's responses, by its thumbnails' digests.
        self._shape = self._thumbnail(np.zeros((1, 1, images.channels))).shape
        key = "signatures", self._shape, images.separate
        learned = cache.learned(key, seen, partial(self._learn, seen))
        self._network = signatures.network_of(learned, self._shape, images.separate)
        parts = (learned[field.name] for field in fields(signatures.Whitening))
        self._whitening = signatures.Whitening(*parts)
        self.key = f"signatures {digest(*learned.values())}"

    def _thumbnail(self, pixels: Array) -> Array:
        images = self._images
        return signatures.thumbnail(pixels, images.side, images.channels, images.separate)

    def _learn(self, seen: Array) -> Arrays:
        images = self._images
        sample = stream("sampled", 0).permutation(seen)[:SAMPLED_IMAGES].tolist()
        squares = list(each(lambda number: self._thumbnail(images.pixels(number)), sample))
        with silently():
            learned = signatures.learn_dictionaries(np.stack(squares), images.separate)
        network = signatures.network_of(learned, self._shape, images.separate)
        responses = list(each(partial(signatures.posed_responses, network), squares))
        self._sampled = dict(zip(map(digest, squares), responses, strict=True))
        return learned | vars(signatures.Whitening.of(responses))

    def __call__(self, pixels: Array) -> Array:
        square = self._thumbnail(pixels)
        responses = self._sampled.get(digest(square))
        if responses is None:
            responses = signatures.posed_responses(self._network, square)
        return self._whitening(responses)


class Likeness(NamedTuple):
    """How alike a set's images are. It needs no labels.

    Only the `distinct` images are compared, in the order of their digests, so the number and the
    order of exact copies change nothing.
    """

    distinct: Array  # Their numbers in the set.
    is_test: Array  # For each of them.
    copies: Array  # Rows of two numbers in the set, the closest pair first.
    distances: Array | None  # Among the distinct images.

    @classmethod
    def of(cls, images: ImageSet, grouped: bool, cache: FeatureCache | None = None) -> "Likeness":
        """Compare the images. If the user has `grouped` them, only copies are sought."""
        distinct = np.unique(images.digests, return_index=True)[1]
        is_test = images.is_test[distinct]
        if len(distinct) < 2:
            return cls(distinct, is_test, NO_PAIRS, None)
        cache = cache or FeatureCache.of(images)
        side = min(images.side, TYPICAL_SIDES[-1])  # Any larger one gives the same rings.
        steps: dict[str, Callable[[Array], Array]] = {
            f"rings {side}": partial(rings, typical_side=side)
        }
        if not grouped:
            sign = _Signer(images, cache, distinct[~is_test])
            steps[sign.key] = sign
        details, *signed = (
            rows[distinct] for rows in cache.from_pixels("finding specimens", steps)
        )
        distances = signatures.distances_among(*signed) if signed else None
        return cls(distinct, is_test, distinct[copies_among(list(details))], distances)

    def _look_alikes(self, labels: Array) -> Array:
        """The pairs among training images do not depend on a given test set."""
        if self.distances is None:
            return NO_PAIRS
        pairs = find_look_alikes(self.distances, labels)
        if not self.is_test.any():
            return pairs
        training = np.flatnonzero(~self.is_test)
        within = find_look_alikes(self.distances[np.ix_(training, training)], labels[training])
        return np.concatenate([pairs[self.is_test[pairs].any(axis=1)], training[within]])

    def pairs(self, labels: Array) -> Arrays:
        """Return the `copies` and the `look_alikes`, each as (pairs, 2) with the closest first."""
        look_alikes = self.distinct[self._look_alikes(labels[self.distinct])]
        return {"copies": self.copies, "look_alikes": look_alikes}


class Specimens(NamedTuple):
    """The links between images of one specimen, each kind as (pairs, 2)."""

    known: Array  # Given groups, exact copies, and whatever else names a specimen.
    copies: Array
    look_alikes: Array

    def together(self, is_test: Array) -> Grouping:
        """Group the images by all the links."""
        return keep_together(np.concatenate(self), is_test)

    def with_look_alikes_apart(self, is_test: Array) -> Grouping:
        """Group the images by the known links and the copies alone."""
        return keep_together(np.concatenate([self.known, self.copies]), is_test)


def specimens_of(namings: Iterable[Array | list], pairs: Arrays) -> Specimens:
    """Link the images by each naming, and by `Likeness.pairs`. No link is listed twice."""
    namings = list(namings)
    links = [np.concatenate(list(map(namesakes, namings)))]
    for kind in "copies", "look_alikes":
        groups = components(np.concatenate(links), len(namings[0]))
        first, second = pairs[kind].T
        links.append(pairs[kind][groups[first] != groups[second]])
    return Specimens(*links)


def surveyed_specimens(surveyed: Survey, pairs: Arrays) -> Specimens:
    """Link the images by their groups and kinships, and by `Likeness.pairs`."""
    return specimens_of([surveyed.groups, *surveyed.kinships.values()], pairs)


def refuse_too_few(surveyed: Survey, grouping: Grouping, tested: bool = True) -> None:
    """Raise unless each class has specimens to fit, to validate and, if need be, to test."""
    training = ~surveyed.is_test & ~grouping.left_out
    labels = surveyed.labels[training]
    groups = grouping.groups[training]
    counts = groups_in_classes(labels, groups, len(surveyed.classes))
    needed = 2 + (tested and not surveyed.is_test.any())
    which = " that are not in the test set" if surveyed.is_test.any() else ""

    def problem(label: int) -> str:
        own = np.flatnonzero((surveyed.labels == label) & ~surveyed.is_test)
        own_groups = grouping.groups[own]
        shared = own_groups[np.bincount(grouping.groups)[own_groups] > 1]
        largest = grouping.groups == np.bincount(shared).argmax()
        first = own[largest[own]][0]
        other = next(image for image in np.flatnonzero(largest) if image != first)
        example = f"{surveyed.entries[first].name} and {surveyed.entries[other].name}"
        return (
            f"class {surveyed.classes[label]!r} needs at least {needed} specimens{which}, and its "
            f"{len(own):,} images seem to show {counts[label]}. For example, {example} seem to "
            "show the same one"
        )

    problems = [problem(label) for label in np.flatnonzero(counts < needed).tolist()]
    refuse_all("There are too few specimens to test on a new one:", problems, [WAY_ON])
